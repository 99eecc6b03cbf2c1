-- dew.h's arrays, tensors and streams. spec.embed stands for the host.
local common = require "spec.support.common"
local dew = require "dew"
local embed = require "spec.embed"
local host = require "spec.host"
local sim = require "spec.simulator"

local fails = common.fails

local function floats(...) return ("f"):rep(select("#", ...)):pack(...) end

local function released_by(action)
   collectgarbage()
   local before = embed.releases()
   action()
   return embed.releases() - before
end

common.on_each_device("a host's memory", function(device)
   local kept = {}
   -- Gives its address, and a function that reads it as the host would. On a GPU another array owns it.
   local function allocate(bytes, writable)
      if device == "cpu" then
         local address = embed.fenced(bytes, writable ~= false)
         return address, function() return embed.peek(address, #bytes) end
      end
      local owner = dew.frombytes(bytes, "u8")
      kept[#kept + 1] = owner
      return embed.inspect(owner).data, function() return owner:bytes() end
   end

   local function lend(data, count, type, flags)
      local size = #dew.zeros(1, { type = type, device = "cpu" }):bytes()
      return embed.lend { data = data, bytes = count * size, type = type or "f32", shape = { count }, device = device,
         flags = flags }
   end

   it("is an array, with no copy, and is not counted", function()
      local data, read = allocate(floats(1, 2, 3, 4, 5, 6))
      local description = { data = data, bytes = 24, type = "vec3", shape = { 2, 1 }, device = device, flags = 0 }
      collectgarbage()
      local bytes, a = dew.stats().bytes, embed.lend(description)
      assert.equal(bytes, dew.stats().bytes)
      assert.same(description, embed.inspect(a))
      assert.is_false(a.readonly)
      dew.map("2 * a", { a = a }, { out = a })
      embed.sync()
      assert.equal(floats(2, 4, 6, 8, 10, 12), read())
      assert.equal(data + 12, embed.inspect(a:view(2)).data)
   end)

   it("goes to a hand-written kernel only as const if it is read-only, and not once it is revoked", function()
      if device == "cpu" then return fails(function() dew.module("") end, "sim") end
      local module = dew.module("__global__ void copy(float *to, const float *from) { *to = *from; }")
      local data, own, once = allocate(floats(5)), dew.zeros(1), { grid = 1, block = 1 }
      local a = lend(data, 1, "f32", embed.READ_ONLY)
      module:launch("copy", once, own, a)
      assert.equal(5, own[1])
      fails(function() module:launch("copy", once, a, own) end, "read-only")
      embed.revoke(data)
      fails(function() module:launch("copy", once, own, a) end, "revoked")
   end)

   it("shows what the host has written since the last read", function()
      local data = allocate(floats(1, 2))
      local a, other = lend(data, 2), lend(data, 2)
      assert.equal(2, a[2])
      other[2] = 7
      assert.equal(7, a[2])
   end)

   it("needs only a component's alignment, and is touched only within its bounds", function()
      for _, type in ipairs { "u8", "bool", "vec3<u8>", "f32", "vec3", "vec4", "vec2<f64>" } do
         for _, count in ipairs { 1, 1027 } do
            local own = dew.frombytes(("\0\1\1\1\0\1\1"):rep(count * 4):sub(1, #dew.zeros(count, type):bytes()), type)
            local pad = ("\0"):rep(type:find("64") and 8 or 4)
            local a = lend(allocate(pad .. own:bytes()) + #pad, count, type)
            local text = "a[size() + 1 - index()]"
            assert.same(dew.map(text, { a = own }):totable(), dew.map(text, { a = a }):totable())
            assert.same(own:max(), a:max())
            assert.equal(own:bytes(), dew.map("b", { b = own }, { out = a }):bytes())
         end
      end
   end)

   it("is written as if out of place where it was lent twice", function()
      local data = allocate(dew.range(1, 5001, "f32"):bytes())
      local out = dew.map("x", { x = lend(data, 5000) }, { out = lend(data + 4, 5000) })
      assert.same(dew.range(1, 5000, "f32"):totable(), out:totable())
      local narrow, wide = lend(data + 4, 2500), lend(data + 4, 2500, "vec2")
      assert.equal(2500 * 2501 / 2, dew.map("vec2(x, 0)", { x = narrow }, { out = wide }):sum().x)
      fails(function() dew.map("(1, 2)", nil, { out = { out, lend(data, 5000) } }) end, "overlap")
   end)

   it("may be one field of its structs, whose other fields are left alone", function()
      local count = 1031
      local data, read = allocate(floats(1, 2, 3, 7, 8):rep(count):sub(1, -9))
      local description = { data = data, bytes = 20 * count - 8, type = "vec3", shape = { count }, strides = { 20 },
         device = device, flags = 0 }
      local p = embed.lend(description)
      assert.same(description, embed.inspect(p, true))
      fails(function() embed.inspect(p) end, "dew_tostrided")
      dew.map("2 * p", { p = p }, { out = p })
      embed.sync()
      assert.equal(floats(2, 4, 6, 7, 8):rep(count):sub(1, -9), read())
   end)

   it("is no output where its own elements overlap", function()
      local data = allocate(floats(1, 2, 3, 4))
      local windows = embed.lend { data = data, bytes = 16, type = "f32", shape = { 3, 2 }, strides = { 4, 4 },
         device = device }
      assert.same({ 3, 5, 7 }, windows:sum { axis = 2 }:totable())
      fails(function() windows:fill(0) end, "overlap")
      fails(function() dew.map("w", { w = windows }, { out = windows }) end, "overlap")
      assert.same({ 0, 0, 0 }, windows:slice({}, 1):fill(0):totable())
   end)

   it("may be read-only, and so are its views", function()
      local data, read = allocate(floats(1, 2, 3), false)
      local a = lend(data, 3, "f32", embed.READ_ONLY)
      assert.is_true(a.readonly)
      assert.equal(embed.READ_ONLY, embed.inspect(a).flags)
      for _, target in ipairs { a, a:view(1), a:reshape(3) } do
         local out, vars = { out = target }, { x = a }
         for _, write in ipairs {
            function() target[1] = 0 end,
            function() target:fill(0) end,
            function() dew.map("x", vars, out) end,
            function() dew.kernel("x", { "x" }):into(target, a) end,
            function() dew.scan("sum", "x", vars, out) end,
            function() dew.filter("x > 0", "x", vars, out) end,
            function() dew.scatter("sum", "1", "x", vars, out) end,
            function() a:sum { out = target:view(1, 1) } end,
         } do
            fails(write, "read-only")
         end
      end
      assert.equal(floats(1, 2, 3), read())
      assert.equal(6, a:sum())
      assert.is_false(a:copy().readonly)
   end)

   it("is checked again by a call that repeats the last", function()
      local data, double = allocate(floats(1, 2)), dew.kernel("2 * x", { "x" })
      local a, own = lend(data, 2), dew.zeros(2)
      assert.same({ 2, 4 }, double:into(own, a):totable())
      fails(function() double:into(lend(data, 2, "f32", embed.READ_ONLY), own) end, "output 1 is read-only")
      embed.revoke(data)
      fails(function() double:into(own, a) end, "revoked")
      fails(function() double:into(a, own) end, "revoked")
   end)

   it("is released once, after the last view", function()
      local data = allocate(floats(1, 2, 3))
      local a = lend(data, 3)
      local view = a:view(2)
      assert.equal(0, released_by(function() a:free() end))
      assert.equal(1, released_by(function() view:free() end))
      assert.equal(1, released_by(function() lend(data, 3) collectgarbage() end))
      assert.equal(0, released_by(function() embed.revoke(data) end))
      assert.equal(1, released_by(function()
         host.run(([[require "dew" kept = require "spec.embed".lend { data = %d, bytes = 4, type = "f32", shape = {},
            device = %q }]]):format(data, device))
      end))
   end)

   it("can be revoked, even from a view of an array that the script has freed", function()
      local data = allocate(floats(1, 2, 3))
      local a, unrelated = lend(data, 3), lend(allocate(floats(4)), 1)
      local view, own = a:view(2), dew.zeros(2)
      a:free()
      assert.equal(1, released_by(function() embed.revoke(data) end))
      for _, use in ipairs {
         function() return view[1] end,
         function() view[1] = 0 end,
         function() return view + 1 end,
         function() return dew.map("x", { x = own }, { out = view }) end,
         function() return dew.map("t[x]", { x = own, t = view }) end,
         function() return embed.inspect(view) end,
         function() return embed.export(view) end,
      } do
         fails(use, "has been revoked")
      end
      for _, method in ipairs { "bytes", "copy", "totable", "sum", "pointer" } do
         fails(function() view[method](view) end, "has been revoked")
      end
      assert.equal("revoked array", tostring(view))
      assert.equal(0, released_by(function() view:free() end))
      assert.equal(4, unrelated[1])
   end)

   it("goes out and comes back through DLPack", function()
      for type, want in pairs {
         f32 = { { 2, 32, 1 }, { 2, 3 }, { 3, 1 } },
         bool = { { 6, 8, 1 }, { 2, 3 }, { 3, 1 } },
         ["vec4<i64>"] = { { 0, 64, 1 }, { 2, 3, 4 }, { 12, 4, 1 } },
         ["complex<f64>"] = { { 5, 128, 1 }, { 2, 3 }, { 3, 1 } },
         mat2 = { { 2, 32, 1 }, { 2, 3, 2, 2 }, { 12, 4, 1, 2 } },
      } do
         local a = dew.zeros({ 3, 3 }, type):view(2)
         local tensor = embed.export(a)
         assert.same(want, { tensor.type, tensor.shape, tensor.strides })
         assert.equal(({ cpu = 1, cuda = 2, hip = 10 })[a.device.backend], tensor.device[1])
         if device:find("^sim") and #dew.devices() > 1 then
            embed.delete(tensor.tensor) -- it would come back on the real GPU of that number
         else
            assert.same(embed.inspect(a), embed.inspect(embed.import(tensor.tensor, type)))
         end
      end
   end)

   it("lasts, as a tensor, past its array and its Lua state", function()
      collectgarbage()
      local live = sim.live()
      local tensor, data = host.run(([[
         local tensor = require "spec.embed".export(require "dew".full(3, 7, { device = %q }))
         return tensor.tensor .. " " .. tensor.data]]):format(device)):match("(%d+) (%d+)")
      local a = lend(math.tointeger(data), 3)
      assert.same({ 7, 7, 7 }, a:totable())
      a:free()
      embed.delete(tensor)
      assert.equal(live.allocations, sim.live().allocations)
      assert.equal(live.contexts, sim.live().contexts)
   end)

   it("is not released while a tensor shares it", function()
      local data = allocate(floats(1))
      local tensor = embed.export(lend(data, 1, "f32", embed.READ_ONLY))
      assert.equal(1, tensor.flags)
      assert.equal(0, released_by(function() embed.revoke(data) end))
      assert.equal(1, released_by(function() embed.delete(tensor.tensor) end))
   end)
end)

describe("a host", function()
   local data = embed.fenced(floats(1, 2, 3, 4, 5, 6))

   local function refuses(push, base, cases)
      for message, changes in pairs(cases) do
         assert.equal(1, released_by(function()
            fails(function() push(setmetatable(changes, { __index = base }), changes.as) end, message)
         end))
      end
   end

   it("is told what is wrong with an array, and has its memory released", function()
      refuses(embed.lend, { data = data, bytes = 24, type = "f32", shape = { 6 } }, {
         ["comes to 72 bytes, not 24"] = { type = "vec3" },
         ["unknown type"] = { type = "f17" },
         ["a type must be a string"] = { type = false },
         ["unknown device"] = { device = "tpu" },
         ["not aligned"] = { data = data + 2 },
         ["the data is NULL"] = { data = 0 },
         ["limit of 8 axes"] = { shape = { 1, 1, 1, 1, 1, 1, 1, 1, 6 } },
         ["bytes for an array"] = { shape = { 1 << 62, 4 } },
         ["unknown flag"] = { flags = 2 },
         ["reserved field"] = { reserved = 1 },
         ["the strides {8}"] = { strides = { 8 } },
         ["the strides {-4}"] = { strides = { -4 } },
         ["a stride of 2 bytes"] = { strides = { 2 } },
         ["a stride of 4611686018427387904"] = { strides = { 1 << 62 } },
      })
      assert.equal(0, #embed.lend { data = 0, bytes = 0, type = "f32", shape = { 0 } })
      fails(function() embed.inspect(1) end, "must be an array, not the number 1")
      fails(function() host.run "require 'spec.embed'.sync()" end, "dew is not open")
   end)

   it("hands over a tensor, as its numbers or as elements of several", function()
      local tensor = { data = data, type = { 2, 32, 1 }, shape = { 2, 3 }, flags = 1 }
      assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, embed.import(tensor):totable())
      assert.equal(dew.vec3(4, 5, 6), embed.import(tensor, "vec3")[2])
      assert.is_true(embed.import(tensor).readonly)
      assert.equal(dew.complex(3, 4), embed.import { data = data, offset = 8, type = { 5, 64, 1 }, shape = {} }[1])
      assert.equal(21, embed.import { data = data, type = { 2, 32, 1 }, shape = { 1, 6 }, strides = { 99, 1 } }:sum())
   end)

   it("gives and gets a tensor's strides", function()
      local turned = embed.import { data = data + 8, type = { 2, 32, 1 }, shape = { 3, 2 }, strides = { -1, 3 } }
      assert.same({ { 3, 6 }, { 2, 5 }, { 1, 4 } }, turned:totable())
      local tensor = embed.export(turned:transpose())
      assert.same({ { 2, 3 }, { 3, -1 } }, { tensor.shape, tensor.strides })
      embed.delete(tensor.tensor)
      local rows = embed.import({ data = data, type = { 2, 32, 1 }, shape = { 2, 2 } }, "mat2")
      assert.equal(dew.mat2(1, 3, 2, 4), rows[1])
   end)

   it("has no byte written between the elements of a view", function()
      -- The gaps are on a page that faults when it is written.
      local first, gap = embed.fenced(("\0"):rep(3 * 4096), true), 4096
      embed.protect(first + gap, gap)
      local rows = embed.lend { data = first + gap - 13 * 4, bytes = gap + 26 * 4, type = "f32", shape = { 2, 13 },
         strides = { gap + 13 * 4, 4 } }
      rows:fill(1)
      dew.scan("sum", "x", { x = rows }, { axis = 2, out = rows })
      dew.scatter("sum", "index()", 1, {}, { shape = 26, out = rows })
      rows:slice({}, { -1, 1, -1 }):fill(rows)
      assert.same({ 14, 2, 208 }, { rows[1], rows[26], rows:sum() })
   end)

   it("is told what is wrong with a tensor, and has it deleted", function()
      refuses(embed.import, { data = data, type = { 2, 32, 1 }, shape = { 2, 3 } }, {
         ["bits 128"] = { type = { 2, 128, 1 } },
         ["does not make i32"] = { as = "i32" },
         ["but vec2 needs 2"] = { as = "vec2" },
         ["of 0 axes"] = { shape = {}, as = "vec2" },
         ["bytes for an array"] = { shape = { -1 } },
         ["device of type 4"] = { device = { 4, 0 } },
         ["cuda:99"] = { device = { 2, 99 } },
         ["DLPack 2"] = { newer = 1 },
      })
   end)

   it("loses nothing when Lua's allocator fails at each step of lending", function()
      local description, steps = { data = data, bytes = 24, type = "f32", shape = { 6 } }, 0
      local function outstanding()
         collectgarbage()
         local released, offered = embed.releases()
         return offered - released
      end
      local before = outstanding()
      while host.starve(steps, function() embed.lend(description) end) do steps = steps + 1 end
      assert.equal(before, outstanding())
      assert.is_true(steps > 1)
   end)

   it("may give a GPU its own stream", function()
      local driver = package.loadlib(package.searchpath("spec.simulator", package.cpath), "luaopen_spec_driver")()
      local handle = driver.block(("\0"):rep(8))
      assert.equal(0, driver.call("hipStreamCreateWithFlags", handle, 1))
      local stream, a = string.unpack("j", driver.peek(handle, 8)), dew.zeros(3, { device = "sim-hip64" })
      finally(function() pcall(embed.setstream, "sim-hip64") end)
      local function waits(action, ...)
         local before = sim.calls("hipStreamSynchronize")
         action(...)
         return sim.calls("hipStreamSynchronize") - before
      end
      a:fill(1)
      assert.equal(1, waits(embed.inspect, a))
      assert.equal(1, waits(embed.setstream, "sim-hip64", stream))
      assert.equal(0, waits(embed.setstream, "sim-hip64", stream))
      assert.equal(0, waits(a.fill, a, 2))
      assert.equal(0, waits(embed.inspect, a))
      assert.equal(6, a:sum())
      local description = embed.inspect(a)
      local lent = embed.lend(description)
      assert.equal(1, waits(embed.revoke, description.data))
      lent:free()
      embed.setstream("sim-hip64", 0)
      assert.equal(6, a:sum())

      -- That the work goes there shows once the stream is gone.
      embed.setstream("sim-hip64", stream)
      assert.equal(0, driver.call("hipStreamDestroy", stream))
      fails(function() a:fill(3) end, "hipModuleLaunchKernel failed")
      fails(function() embed.setstream("sim-hip64") end, "hipStreamSynchronize failed")
      assert.equal(12, a:fill(4):sum())
      fails(function() embed.setstream("cpu", stream) end, "cpu has no streams")
   end)
end)
