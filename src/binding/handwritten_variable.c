/* m:set and m:get. Both go through the host's memory, so an array may be on any device. A finalizer may free the
 * module at any allocation, so the variable is found again just before it is used. */
#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/device.h"
#include "binding/handwritten.h"
#include "binding/memory.h"

enum { NAME = 2, GIVEN };

static ModuleVariable find_variable(lua_State *L, PortableParameter *element) {
    GpuModule *module = check_module(L);
    const char *name = check_text(L, NAME, "the variable's name");
    ModuleVariable variable = {0};
    STATUS(status);
    gpu_module_find_variable(module, name, &variable, element, &status);
    raise_if_failed(L, &status);
    if (element->kind >= KIND_POINTER) raise_error(L, "the variable '%s' is a pointer, which no array holds", name);
    return variable;
}

static void check_fits(lua_State *L, const char *reason) {
    if (reason) raise_error(L, "the variable '%s': %s", lua_tostring(L, NAME), reason);
}

/* Pushes what holds them. */
static const void *push_bytes(lua_State *L, const PortableParameter *element, size_t room, size_t *size) {
    if (!any_array_test(L, GIVEN)) {
        *size = element->size;
        if (room != element->size) raise_type(L, GIVEN, "what a variable of several elements is set to", "an array");
        void *bytes = lua_newuserdatauv(L, *size, 0);
        check_fits(L, pack_value(L, GIVEN, element, bytes));
        return bytes;
    }
    *size = array_bytes(check_array(L, GIVEN));
    check_fits(L, check_elements(L, GIVEN, element));
    if (*size > room)
        check_fits(L, lua_pushfstring(L, "it has %I bytes, and the array %I", (lua_Integer)room, (lua_Integer)*size));
    void *bytes = lua_newuserdatauv(L, *size, 0);
    const Array *array = check_array(L, GIVEN);
    ready_to_read(L, array);
    STATUS(status);
    array_read(array, 0, array->axes.count, bytes, &status);
    raise_if_failed(L, &status);
    return bytes;
}

int module_set(lua_State *L) {
    check_no_more(L, GIVEN, "set");
    PortableParameter element;
    size_t size;
    size_t room = find_variable(L, &element).bytes;
    const void *bytes = push_bytes(L, &element, room, &size);
    ModuleVariable variable = find_variable(L, &element);
    variable.bytes = size;
    STATUS(status);
    gpu_module_write(check_module(L), variable, bytes, &status);
    raise_if_failed(L, &status);
    return 0;
}

int module_get(lua_State *L) {
    check_no_more(L, GIVEN, "get");
    PortableParameter element;
    size_t size = find_variable(L, &element).bytes;
    Type type;
    if (!lua_isnil(L, GIVEN))
        type = check_type(L, GIVEN);
    else if (!find_element_type(&element, &type))
        check_fits(L, "dew has no type like its own, so give one to read it as, such as 'u8'");
    if (size % type_size(type))
        check_fits(L, lua_pushfstring(L, "its %I bytes do not divide into elements of %s", (lua_Integer)size,
                                      type_name(type).text));
    void *bytes = lua_newuserdatauv(L, size, 0);
    lua_pushstring(L, check_module(L)->device->name);
    Axes axes = axes_flat(size / type_size(type));
    const Array *array = push_array(L, check_queue(L, -1), type, &axes);
    ModuleVariable variable = find_variable(L, &element);
    STATUS(status);
    if (gpu_module_read(check_module(L), variable, bytes, &status)) array_write(array, 0, axes.count, bytes, &status);
    raise_if_failed(L, &status);
    return 1;
}
