-- PNG files, against an encoder and a decoder that share nothing with libpng.
local common = require "spec.support.common"
local dew = require "dew"
local needing = require "spec.support.needing"
local python = require "spec.support.python"

local refused = common.refused

needing("png numpy", describe)("a PNG", function()
   local scratch = require "spec.support.scratch" ()
   local function load(name, options) return dew.load(scratch.path(name .. ".png"), options) end
   local pictures

   lazy_setup(function()
      pictures = python.run(scratch.folder, [[
         from plain_png import *
         random = np.random.default_rng(1)
         def make(kind, depth, interlaced, keyed, shape):
            most, chunks = 2**depth - 1, chunk(b"gAMA", struct.pack(">I", 100000))
            samples = random.integers(0, most + 1, shape + (CHANNELS[kind],))
            want = np.ones(shape + (4,))
            if kind == PALETTE:
               table = random.integers(0, 256, (most + 1, 4), np.uint8)
               chunks += chunk(b"PLTE", table[:, :3].tobytes()) + keyed * chunk(b"tRNS", table[:, 3].tobytes())
               want[..., :3 + keyed] = table[samples[..., 0], :3 + keyed] / 255
            else:
               want[..., :3] = samples[..., :3 if kind & RGB else 1] / most
               if kind & GREY_ALPHA:
                  want[..., 3] = samples[..., -1] / most
               elif keyed:
                  chunks += chunk(b"tRNS", samples[0, 0].astype(">u2").tobytes())
                  want[..., 3] = (samples != samples[0, 0]).any(axis=-1)
            name = "-".join(map(str, (kind, depth, interlaced, keyed) + shape))
            write(name + ".png", samples, kind, depth, interlaced, chunks)
            want.astype("f4").tofile(name + ".raw")
            print(name)
         for kind in CHANNELS:
            for depth in {GREY: (1, 2, 4, 8, 16), PALETTE: (1, 2, 4, 8)}.get(kind, (8, 16)):
               for interlaced in 0, 1:
                  for keyed in range(1 if kind & GREY_ALPHA else 2):
                     for shape in (11, 13), (1, 1), (3, 2):
                        make(kind, depth, interlaced, keyed, shape)
         write("pair.png", np.array([ [ [255, 0, 0, 51], [102, 102, 102, 255] ] ]), RGBA, 8)
         write("large.png", np.arange(1100 * 1000).reshape(1100, 1000, 1) % 2, GREY, 1)
         write("boastful.png", np.zeros((40, 30000, 1), int), GREY, 1, claimed=(30000, 30000))
         write("vast.png", np.zeros((1, 1, 1), int), GREY, 1, claimed=(2**31 - 1, 2**31 - 1))
      ]])
   end)

   common.on_each_device("that is loaded", function(device)
      it("may be grey, of a palette, with alpha, of any depth, and interlaced", function()
         local count = 0
         for name, height, width in pictures:gmatch("(%S+%-(%d+)%-(%d+))") do
            local a = assert(load(name))
            assert.same({ "vec4", { tonumber(height), tonumber(width) }, device }, { a.type, a.shape, a.device.name })
            assert.is_true(a:bytes() == scratch.read(name .. ".raw"), name)
            count = count + 1
         end
         assert.equal(156, count)
      end)
   end)

   it("loads as another type when told", function()
      assert.equal("vec4<u8>(255, 0, 0, 51)", tostring(load("pair", "vec4<u8>")[1]))
      assert.equal(dew.vec3(0.4), load("pair", "vec3")[2])
      assert.same({ { 0.2126, 0.4 } }, load("pair", "f64"):totable())
      assert.same({ 54, 102 }, load("pair", { type = "u8", shape = 2 }):totable())
      refused("not as vec2", load("pair", "vec2"))
      refused("not as i32", load("pair", "i32"))
   end)

   it("may be thousands of times smaller than its array", function()
      assert.equal(dew.vec4(0.5, 0.5, 0.5, 1), load("large"):mean())
   end)

   it("is saved with floats clamped and rounded, top row first", function()
      local cases, code = {
         { "[[[0], [0], [128]], [[255], [255], [0]]]", { { -1, 0.001, 0.5 }, { 1, math.huge, 0 / 0 } }, "f32" },
         { "[[[0], [7], [255]]]", { { -5, 7, 300 } }, "i32" },
         { "[[[255], [0]]]", { { true, false } }, "bool" },
         { "[[[255, 51, 0]], [[1, 2, 254]]]", { { { 1, 0.2, 0 } }, { { 0.003, 0.006, 0.997 } } }, "vec3<f64>" },
         { "[[[1, 2, 3, 4]]]", { { { 1, 2, 3, 4 } } }, "vec4<u8>" },
         { "[[[0], [300], [65535]]]", { { 0, 300, 65535 } }, "u16" },
         { "[[[65535, 16384, 66, 0]]]", { { { 2, 0.25, 0.001, 0 } } }, "vec4", { depth = 16 } },
      }, "   from plain_png import read\n"
      local wanted = {}
      for _, device in ipairs(common.devices) do
         for _, case in ipairs(cases) do
            local name = ("saved%d.PNG"):format(#wanted)
            local array = dew.array(case[2], { type = case[3], device = device })
            assert.is_true(dew.save(scratch.path(name), array, case[4]))
            table.insert(wanted, case[1])
            code = code .. ("   print(read(%q).tolist())\n"):format(name)
         end
      end
      assert.equal(table.concat(wanted, "\n"), python.run(scratch.folder, code))
   end)

   it("comes back as it was loaded", function()
      for name, depth in pairs { ["6-8-1-0-11-13"] = 8, ["6-16-0-0-11-13"] = 16 } do
         assert(dew.save(scratch.path("again.png"), load(name), { depth = depth }))
         assert.equal(load(name):bytes(), load("again"):bytes())
      end
   end)

   it("cannot be made of every array", function()
      local path = scratch.path("never.png")
      refused("{height, width}", dew.save(path, dew.zeros(4)))
      refused("{0, 4}", dew.save(path, dew.zeros { 0, 4 }))
      refused("not of complex", dew.save(path, dew.zeros({ 2, 2 }, "complex")))
      refused("limit of 1000000", dew.save(path, dew.zeros({ 1, 1000001 }, "u8")))
      assert.is_nil(io.open(path))
   end)

   it("is refused when cut anywhere, or damaged anywhere", function()
      collectgarbage()
      local whole, bytes = scratch.read("3-2-1-1-11-13.png"), dew.stats().bytes
      for at = 1, #whole do
         refused(at == 1 and "empty" or "cut short", dew.load(scratch.write("bad.png", whole:sub(1, at - 1))))
         local flipped = whole:sub(1, at - 1) .. string.char(whole:byte(at) ~ 0x41) .. whole:sub(at + 1)
         refused(at <= 8 and "not a PNG" or "cannot load", dew.load(scratch.write("bad.png", flipped)))
      end
      assert.is_true(dew.stats().bytes <= bytes)
   end)

   it("allocates nothing for a header that claims too much", function()
      local peak = dew.stats().peak_bytes
      refused("damaged", load("boastful"))
      refused("limit of 1000000", load("vast"))
      assert.equal(peak, dew.stats().peak_bytes)
   end)
end)
