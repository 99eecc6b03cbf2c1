-- Archives of arrays, against NumPy and Python's zipfile.
local common = require "spec.support.common"
local dew = require "dew"
local hosted = require "spec.support.hosted"
local needing = require "spec.support.needing"
local python = require "spec.support.python"

local fails, refused = common.fails, common.refused

needing("zip numpy", describe)("a .npz", function()
   local scratch = require "spec.support.scratch" ()
   local function load(name, options) return dew.load(scratch.path(name .. ".npz"), options) end

   lazy_setup(function()
      python.run(scratch.folder, [[
         import io, struct, warnings, zipfile
         warnings.simplefilter("ignore")
         arrays = {"m": np.asfortranarray(np.arange(6.0).reshape(2, 3)), "größe": np.int16(7), "none": np.zeros(0)}
         np.savez("stored", **arrays)
         np.savez_compressed("deflated", **arrays)
         np.savez_compressed("small", a=np.arange(5.0))
         np.savez("mixed", a=[1], words=["x"])
         np.savez_compressed("zeros", a=np.zeros(30_000_000, "u1"))
         np.savez("empty")
         one = io.BytesIO()
         np.save(one, [1])
         def make(name, paths, method=zipfile.ZIP_STORED, data=one.getvalue()):
            with zipfile.ZipFile(name + ".npz", "w", method) as archive:
               for path in paths: archive.writestr(path, data)
         make("twice", ["a.npy", "a.npy"])
         make("foreign", ["a.npy", "notes.txt"])
         make("mac", ["a.npy", "__MACOSX/._a.npy", "folder/"])
         make("bzip", ["a.npy"], zipfile.ZIP_BZIP2)
         def claim(name, size):
            data = bytearray(open(name + ".npz", "rb").read())
            struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, size)
            open(name + ".npz", "wb").write(data)
         make("boastful", ["a.npy"], zipfile.ZIP_DEFLATED)
         claim("boastful", 2**31)
         make("bomb", ["a.npy"], zipfile.ZIP_DEFLATED, np.random.default_rng(1).bytes(2**21))
         claim("bomb", 2**31 - 1)
         zipfile.ZIP64_LIMIT = 1
         np.savez("zip64", **arrays)
      ]])
   end)

   common.on_each_device("that is loaded", function(device)
      it("may be stored, deflated or zip64", function()
         for _, name in ipairs { "stored", "deflated", "zip64" } do
            local arrays, facts = assert(load(name))
            assert.same({ "m", "größe", "none" }, facts.names)
            assert.same({ { 0, 1, 2 }, { 3, 4, 5 } }, arrays.m:totable())
            assert.same({ "f64", device, 0 }, { arrays.m.type, arrays.m.device.name, #arrays.none })
            assert.same({ "i32", 7 }, { arrays["größe"].type, arrays["größe"][1] })
         end
      end)
   end)

   it("gives the arrays and the type that are asked for", function()
      local arrays, facts = assert(load("stored", { names = { "m" }, type = "vec3" }))
      assert.same({ { "m" }, dew.vec3(3, 4, 5) }, { facts.names, arrays.m[2] })
      assert.equal(1, assert(load("mixed", { names = { "a" } })).a[1])
      refused("no array 'b'", load("mixed", { names = { "b" } }))
      assert.same({}, (load("empty")))
      assert.same({ "a" }, select(2, load("mac")).names)
   end)

   it("is saved as NumPy reads it", function()
      local code, wanted = "", {}
      for i, device in ipairs(common.devices) do
         local m = dew.array({ { 1, 2 }, { 3, 4 } }, { device = device })
         local arrays = {
            t = m:transpose(), ["größe"] = m:group("vec2"), long = dew.range(1, 4e5, "i32"), e = dew.zeros(0),
         }
         for method, compress in pairs { [0] = false, [8] = i == 1 or nil } do
            local name = ("saved%d.npz"):format(#wanted)
            assert.is_true(dew.save(scratch.path(name), arrays, { compress = compress }))
            code = code .. ([[
         z = np.load(%q)
         print(z.files, z["t"].tolist(), z["größe"].shape, z["long"].sum(), z.zip.infolist()[0].compress_type)
]]):format(name)
            table.insert(wanted, "['e', 'größe', 'long', 't'] [[1.0, 3.0], [2.0, 4.0]] (2, 2) 80000200000 " .. method)
         end
      end
      assert(dew.save(scratch.path("nothing.npz"), {}))
      assert.equal(table.concat(wanted, "\n") .. "\n[]",
         python.run(scratch.folder, code .. "         print(np.load('nothing.npz').files)"))
   end)

   it("cannot be made of everything", function()
      local path, a = scratch.path("never.npz"), dew.zeros(1)
      fails(function() dew.save(path, a) end, "a table of arrays by name")
      fails(function() dew.save(path, { a }) end, "a key", "must be a string")
      fails(function() dew.save(path, { x = { 1 } }) end, "'x' must be an array")
      refused("1 to 255 bytes", dew.save(path, { a = a, [("x"):rep(256)] = a }))
      refused("not UTF-8", dew.save(path, { ["\255"] = a }))
      assert.is_nil(io.open(path))
   end)

   it("is refused, with no array made, for what its directory says", function()
      local peak = dew.stats().peak_bytes
      for name, reason in pairs {
         twice = "two arrays called 'a.npy'", foreign = "'notes.txt', which is no .npy", bzip = "neither stored nor",
         boastful = "too short to hold", bomb = "past the limit of 1 GiB",
      } do
         refused(reason, load(name))
      end
      assert.equal(peak, dew.stats().peak_bytes)
      refused("NumPy's str (convert it with astype before saving), in 'words.npy'", load("mixed"))
   end)

   it("is refused when cut anywhere, and never misread when damaged", function()
      local whole, refusals = scratch.read("small.npz"), 0
      for at = 1, #whole do
         refused("cannot load", dew.load(scratch.write("bad.npz", whole:sub(1, at - 1))))
         local flipped = whole:sub(1, at - 1) .. string.char(whole:byte(at) ~ 0x41) .. whole:sub(at + 1)
         local arrays = dew.load(scratch.write("bad.npz", flipped))
         if arrays then assert.same({ 0, 1, 2, 3, 4 }, select(2, next(arrays)):totable()) end
         refusals = refusals + (arrays and 0 or 1)
      end
      assert.is_true(refusals > #whole / 2)
   end)

   it("keeps to a host's cap on memory, and its hook", function()
      local path = scratch.path("zeros.npz")
      assert.matches("the host allows", hosted.load(path, 1 << 20))
      assert.equal("loaded", hosted.load(path, 32 << 20))
      assert.is_true(hosted.is_stopped(dew.load, path))
      assert.is_true(hosted.is_stopped(dew.save, scratch.path("never.npz"), { a = dew.zeros(1e7) }))
      assert.is_nil(io.open(scratch.path("never.npz")))
   end)
end)
