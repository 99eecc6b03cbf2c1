-- JPEG files, against Pillow.
local common = require "spec.support.common"
local dew = require "dew"
local hosted = require "spec.support.hosted"
local needing = require "spec.support.needing"
local python = require "spec.support.python"

local fails, refused = common.fails, common.refused

needing("jpeg numpy pillow", describe)("a JPEG", function()
   local scratch = require "spec.support.scratch" ()
   local function load(name, options) return dew.load(scratch.path(name .. ".jpg"), options) end
   local function load_bytes(bytes) return dew.load(scratch.write("bad.jpg", bytes)) end
   local function distance(a, b) return dew.reduce("max", "length(vec3(a) - vec3(b))", { a = a, b = b }) end
   local pictures

   lazy_setup(function()
      pictures = python.run(scratch.folder, [[
         import struct
         from PIL import Image, ImageOps
         random = np.random.default_rng(1)
         def make(name, mode, **options):
            Image.frombytes(mode, (21, 13), random.bytes(21 * 13 * len(mode))).save(name + ".jpg", **options)
            np.save(name, ImageOps.exif_transpose(Image.open(name + ".jpg")).convert("RGB"))
            print(name)
         for mode in "L", "RGB", "CMYK":
            make(mode, mode)
            make(mode + "-progressive", mode, progressive=True)
         for turn in range(10):
            for mark, order in (b"II", "<"), (b"MM", ">"):
               entries = struct.pack(order + "HHII HHIHH", 0x100, 4, 1, 21, 0x112, 3, 1, turn, 0)
               exif = b"Exif\0\0" + mark + struct.pack(order + "HIH", 42, 8, 2) + entries + bytes(4)
               make("turn%d%s" % (turn, mark.decode()), "RGB", exif=exif)
         Image.new("L", (2000, 2000)).save("large.jpg", progressive=True)
      ]])
   end)

   common.on_each_device("that is loaded", function(device)
      it("may be grey, CMYK or progressive, and is turned as its EXIF data says", function()
         local count = 0
         for name in pictures:gmatch("%S+") do
            local got, want = assert(load(name, "vec3<u8>")), assert(dew.load(scratch.path(name .. ".npy"), "vec3<u8>"))
            assert.same({ want.shape, device }, { got.shape, got.device.name }, name)
            if name:find("CMYK") then
               assert.is_true(distance(got:to("cpu"), want:to("cpu")) < 2, name)
            else
               assert.is_true(got:bytes() == want:bytes(), name)
            end
            count = count + 1
         end
         assert.equal(26, count)
      end)
   end)

   it("loads as opaque vec4 unless told", function()
      local picture = assert(load("turn6MM"))
      assert.same({ "vec4", { 21, 13 }, 1 }, { picture.type, picture.shape, picture.a:min() })
      assert.equal(load("L", "vec3<u8>").g:bytes(), load("L", "u8"):bytes())
      refused("not as vec2", load("L", "vec2"))
   end)

   it("is saved as Pillow reads it, at the quality that is asked for", function()
      local ramp = dew.map("vec4(index(1) / 40, index(2) / 60, 0.5, 0.1)", nil, { shape = { 40, 60 } })
      for name, case in pairs {
         low = { ramp, { quality = 10 } }, usual = { ramp }, best = { ramp, { quality = 100 } },
         grey = { dew.full({ 8, 8 }, 51 * 257, { type = "u16", device = common.devices[#common.devices] }) },
      } do
         assert.is_true(dew.save(scratch.path(name .. ".JPEG"), case[1], case[2]))
      end
      assert.equal("True True L 51", python.run(scratch.folder, [[
         from PIL import Image
         y, x = np.mgrid[1:41, 1:61]
         want = np.dstack([y / 40, x / 60, 0 * x + 0.5]) * 255
         low, usual, best = (abs(np.array(Image.open(n + ".JPEG")) - want).mean() for n in ("low", "usual", "best"))
         grey = Image.open("grey.JPEG")
         print(low > usual > best, usual < 1.5, grey.mode, grey.getpixel((3, 3)))
      ]]))
   end)

   it("cannot be made of every array", function()
      local path, picture = scratch.path("never.jpg"), dew.zeros { 1, 1 }
      refused("{height, width}", dew.save(path, dew.zeros(4)))
      refused("limit of 65500", dew.save(path, dew.zeros({ 1, 65501 }, "u8")))
      refused("only a .png", dew.save(path, picture, { depth = 8 }))
      fails(function() dew.save(path, picture, { quality = 0 }) end, "from 1 to 100")
      assert.is_nil(io.open(path))
   end)

   it("is refused when cut anywhere, or if it is something else", function()
      for _, name in ipairs { "turn6II.jpg", "L-progressive.jpg" } do
         local whole = scratch.read(name)
         for size = 1, #whole - 1 do refused("cut short", load_bytes(whole:sub(1, size))) end
         refused("damaged", load_bytes(whole:sub(1, -40) .. "\255\217"))
      end
      refused("not a JPEG", load_bytes("\137PNG\r\n\26\n"))
   end)

   it("allocates nothing for a header that claims too much", function()
      local whole, peak = scratch.read("L.jpg"), dew.stats().peak_bytes
      local at = whole:find("\255\192", 1, true) + 5
      local function claiming(side) return whole:sub(1, at - 1) .. (">I2I2"):pack(side, side) .. whole:sub(at + 4) end
      refused("cannot hold 16000 by 16000", load_bytes(claiming(16000)))
      refused("limit of 268435456", load_bytes(claiming(65000)))
      assert.equal(peak, dew.stats().peak_bytes)
   end)

   it("is refused if it has endless scans", function()
      local whole = scratch.read("L-progressive.jpg")
      local first = whole:find("\255\218", 1, true)
      local after = whole:find("\255\196", first, true)
      local scan = whole:sub(first, first + 8) .. "\0" .. whole:sub(first + 10, after - 1)
      refused("limit of 100 scans", load_bytes(whole:sub(1, first - 1) .. scan:rep(101) .. "\255\217"))
   end)

   it("keeps to a host's cap on memory, and its hook", function()
      local path = scratch.path("large.jpg")
      -- Its array has 64 MB, and its coefficients 8 more.
      assert.matches("the host allows", hosted.load(path, 68000000))
      assert.equal("loaded", hosted.load(path, 73000000))
      assert.is_true(hosted.is_stopped(dew.load, path))
      assert.is_true(hosted.is_stopped(dew.save, scratch.path("never.jpg"), dew.zeros { 2000, 2000 }))
      assert.is_nil(io.open(scratch.path("never.jpg")))
   end)
end)
