/* The parts that are written in Lua, and what serves a person at the prompt. */
#ifndef DEW_BINDING_TOOLS_H
#define DEW_BINDING_TOOLS_H

#include "binding/state.h"

/* embedded.c, command.c */

/* The path under lua/ of the file after `path`, or for NULL of the first. NULL after the last. */
const char *embedded_next(const char *path);
const char *embedded_text(const char *path);
/* Pushes a file as a function. */
void push_embedded(lua_State *L, const char *path);
void open_command(lua_State *L);

/* record.c, help.c, show.c, timing.c */

/* Pushes an empty table whose tostring shows what it holds. */
void push_record(lua_State *L);
void open_records(lua_State *L);
void open_help(lua_State *L);
void open_show(lua_State *L);
void open_timing(lua_State *L);

/* port.c */

/* Like `require`, for the files of lua/port/. */
int port_require(lua_State *L);
/* Pushes the audit of the text at index 1. False if the host has left out a library that it needs. */
bool push_findings(lua_State *L, const char *tool);
void open_porting(lua_State *L);

/* sugar.c. The module is on top of the stack. */
void run_sugar(lua_State *L);
/* Takes a function, and gives what calls that as it is closed. */
int make_closer(lua_State *L);
/* whole.c. The table of tools is on top of the stack. */
void add_whole_tools(lua_State *L);

#endif
