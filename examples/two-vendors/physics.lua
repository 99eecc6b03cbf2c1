-- Usage: physics.lua TARGET HEADER [DEW_FOLDER]. Writes the device functions that main.cpp calls, as HIP or CUDA.
local target, path, folder = arg[1], arg[2], arg[3]
assert(target and path, "usage: physics.lua hip|cuda HEADER [DEW_FOLDER]")
if folder then package.cpath = folder .. "/?.so;" .. package.cpath end
local dew = require "dew"

-- A sun with a soft core. The force is never written down: it is the potential's gradient.
local potential = dew.parse "-1 / sqrt(dot(p, p) + 0.01)"
local v = dew.var "v"

local functions = {
   dew.emit_fn(target, "acceleration", -potential:grad("p", { p = "vec3" }), { "p: vec3" }),
   dew.emit_fn(target, "advance", "x + rate * dt", { "x: vec3", "rate: vec3", "dt" }),
   dew.emit_fn(target, "energy", dew.fn.dot(v, v) / 2 + potential, { "p: vec3", "v: vec3" }),
}

local header <close> = assert(io.open(path, "w"))
assert(header:write("// Written by physics.lua.\n#pragma once\n"))
for _, source in ipairs(functions) do assert(header:write(source.helpers, source.code, "\n")) end
