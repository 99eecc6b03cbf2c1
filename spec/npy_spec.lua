-- .npy files, against NumPy in both directions.
local common = require "spec.support.common"
local dew = require "dew"
local needing = require "spec.support.needing"
local python = require "spec.support.python"

local refused = common.refused

needing("numpy", describe)(".npy", function()
   local scratch = require "spec.support.scratch" ()
   local function load(name, options) return dew.load(scratch.path(name .. ".npy"), options) end

   local TYPES = {
      bool = "bool", uint8 = "u8", int8 = "i32", int16 = "i32", uint16 = "i32", int32 = "i32", uint32 = "u32",
      int64 = "i64", float16 = "f32", float32 = "f32", float64 = "f64", complex64 = "complex",
      complex128 = "complex<f64>",
   }
   local names = {}
   for name in pairs(TYPES) do table.insert(names, name) end

   lazy_setup(function()
      python.run(scratch.folder, [[
         random = np.random.default_rng(1)
         for name in "]] .. table.concat(names, " ") .. [[".split():
            a = np.frombuffer(random.bytes(3 * 5 * 301 * np.dtype(name).itemsize), name).reshape(3, 5, 301)
            a = a.view("u1") > 99 if name == "bool" else np.where(np.isnan(a), 0, a).astype(name)
            wide = "i4" if name in ("int8", "int16", "uint16") else "f4" if name == "float16" else name
            a.astype(wide).tofile(name + ".raw")
            for version in 1, 2, 3:
               for order in "CF":
                  for end in "<>":
                     with open(f"{name}{version}{order}{end}.npy", "wb") as file:
                        np.lib.format.write_array(file, a.astype(a.dtype.newbyteorder(end), order), (version, 0))
         np.save("halves", np.arange(65536, dtype="u2").view("f2"))
         np.save("halves32", np.arange(65536, dtype="u2").view("f2").astype("f4"))
         np.save("single", np.float64(2.5))
         np.save("empty", np.zeros((2, 0, 3), "i8"))
         np.save("grid", np.arange(18.0).reshape(2, 3, 3))
         np.save("grid_f", np.asfortranarray(np.arange(18.0).reshape(2, 3, 3)))
         np.save("three", np.array([1, -2, 300]))
         np.save("deep", np.zeros((1,) * 8 + (2,)))
         np.savez("zipped", a=[1])
         for name in "uint64 longdouble clongdouble U3 S3 V3 object datetime64[s] timedelta64[s]".split():
            np.save(name, np.zeros(2, name))
         np.save("record", np.zeros(2, [("a", "f4"), ("b", "i4")]))
      ]])
   end)

   common.on_each_device("from NumPy", function(device)
      it("has every dtype, version, byte order and axis order", function()
         for name, type in pairs(TYPES) do
            local bytes = scratch.read(name .. ".raw")
            for variant in ("1C< 1C> 1F< 1F> 2C< 2C> 2F< 2F> 3C< 3C> 3F< 3F>"):gmatch("%S+") do
               local a = assert(load(name .. variant))
               assert.same({ type, { 3, 5, 301 }, device }, { a.type, a.shape, a.device.name })
               assert.is_true(a:bytes() == bytes, name .. variant)
            end
         end
      end)

      it("may have no axes or no elements", function()
         assert.same({ {}, 2.5 }, { load("single").shape, load("single")[1] })
         assert.same({ { 2, 0, 3 }, "i64" }, { load("empty").shape, load("empty").type })
         assert.same({ 2, 0 }, load("empty", "vec3").shape)
      end)
   end)

   it("widens every float16 exactly", function()
      assert.is_true(dew.reduce("all", "(a == b and sign(a) == sign(b)) or (isnan(a) and isnan(b))",
         { a = load("halves"), b = load("halves32") }))
   end)

   it("groups the last axes into vectors, and into matrices by [row, column]", function()
      for _, name in ipairs { "grid", "grid_f" } do
         local vectors, matrices = load(name, "vec3"), load(name, { type = "mat3<f64>" })
         assert.same({ { 2, 3 }, { 2 } }, { vectors.shape, matrices.shape })
         assert.equal(dew.vec3(12, 13, 14), vectors:get(2, 2))
         assert.equal(dew.vec3(10, 13, 16), matrices[2] * dew.vec3(0, 1, 0))
      end
      assert.same({}, load("three", "vec3<i32>").shape)
      assert.equal(8, #load("deep", "vec2").shape)
   end)

   it("takes a shape, a device, and a type that holds the numbers", function()
      local a = load("grid", { type = "u8", shape = { 9, 2 }, device = "sim-cuda" })
      assert.same({ "sim-cuda", { 16, 17 } }, { a.device.name, a:totable()[9] })
      assert.same({ 1, -2, 300 }, load("three", "f32"):totable())
      refused("-2, which does not fit u8", load("three", "u8"))
      refused("2.5, which is not a whole number", load("single", "i32"))
      refused("(2, 3, 3), but for quat it must end in (4,)", load("grid", "quat"))
      refused("(3,), but for mat3 it must end in (3, 3)", load("three", "mat3"))
      refused("asks for 4 elements, but there are 3", load("three", { shape = 4 }))
      refused("are complex", load("complex641C<", "f32"))
      refused("are real", load("three", "complex"))
      refused("limit of 8 axes", load("deep"))
   end)

   it("refuses other dtypes by name", function()
      for file, name in pairs {
         uint64 = "uint64", longdouble = "float128", clongdouble = "complex256", U3 = "'s str", S3 = "'s bytes",
         V3 = "void", object = "'s object", ["datetime64[s]"] = "'s datetime64", ["timedelta64[s]"] = "'s timedelta64",
         record = "structured",
      } do
         refused(name, dew.load(scratch.write("other.npy", scratch.read(file .. ".npy"))))
      end
      refused("unzip", dew.load(scratch.write("other.npy", scratch.read("zipped.npz"))))
   end)

   it("is written as NumPy reads it", function()
      for i, device in ipairs(common.devices) do
         local function save(name, list, type, shape)
            local array = dew.array(list, { type = type, shape = shape, device = device })
            assert.is_true(dew.save(scratch.path(("%s-%d.npy"):format(name, i)), array))
            assert.equal(array:bytes(), load(("%s-%d"):format(name, i), type):bytes())
         end
         for _, type in ipairs { "u8", "i32", "u32", "i64", "f32", "f64" } do
            save(type, { { 1, 2, 3 }, { 4, 5, 255 } }, type)
         end
         save("vec3", { 1, 2, 3, 4, 5, 6 }, "vec3<i32>")
         save("quat", { dew.quat(1, 2, 3, 4) }, "quat")
         save("mat2", { dew.mat2(dew.vec2(1, 2), dew.vec2(3, 4)) }, "mat2<f64>")
         save("complex", { dew.complex(1, -2) }, "complex")
         save("single", { 7 }, "f32", {})
         save("empty", {}, "vec2")
         dew.save(scratch.path(("bool-%d.npy"):format(i)), dew.frombytes("\0\1\7", { type = "bool", device = device }))
         dew.save(scratch.path(("long-%d.npy"):format(i)), dew.range(0, 6e5):to(device):view(3))
      end
      assert.equal("agreed", python.run(scratch.folder, [[
         wanted = {name: np.array([ [1, 2, 3], [4, 5, 255] ], name[0] + str(int(name[1:]) // 8))
                   for name in "u8 i32 u32 i64 f32 f64".split()}
         wanted.update(vec3=np.int32([ [1, 2, 3], [4, 5, 6] ]), quat=np.float32([ [1, 2, 3, 4] ]),
                       mat2=np.float64([ [ [1, 3], [2, 4] ] ]), complex=np.complex64([1 - 2j]), single=np.float32(7),
                       empty=np.zeros((0, 2), "f4"), bool=np.bool_([0, 1, 1]), long=np.arange(2, 600001, dtype="i4"))
         for device in range(]] .. #common.devices .. [[):
            for name, want in wanted.items():
               got = np.load(f"{name}-{device + 1}.npy")
               assert (got.dtype, got.shape, got.tobytes()) == (want.dtype, want.shape, want.tobytes()), name
         print("agreed")
      ]]))
   end)

   local function with_header(header, numbers)
      local bytes = string.pack("<s2", header .. "\n") .. (numbers or "")
      return dew.load(scratch.write("made.npy", "\x93NUMPY\1\0" .. bytes))
   end

   it("may have its header as other writers spell it, and more after its numbers", function()
      assert.same({ { 1 }, { 2 } },
         with_header('{"shape":(2L,1L),"fortran_order":False,"descr":"u1"}' .. (" "):rep(9000), "\1\2\3"):totable())
   end)

   it("is refused when cut anywhere, and survives any damaged byte", function()
      local whole = scratch.read("three.npy")
      for size = 0, #whole - 1 do
         refused(size == 0 and "empty" or size < 6 and "not a .npy" or "cut short",
            dew.load(scratch.write("cut.npy", whole:sub(1, size))))
      end
      for at = 1, 128 do
         for byte in ("\0'(9\xff"):gmatch(".") do
            local a, message = dew.load(scratch.write("bad.npy", whole:sub(1, at - 1) .. byte .. whole:sub(at + 1)))
            assert.is_true(a and a[1] == 1 and #a == 3 or message:find("^cannot load") ~= nil)
         end
      end
   end)

   it("allocates nothing for a header that claims too much", function()
      local peak = dew.stats().peak_bytes
      local header = "{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }"
      for _, shape in ipairs { "1000000000,", "4294967296, 4294967296", ("9"):rep(40) .. "," } do
         refused("cut short", with_header(header:format(shape), "1234"))
      end
      refused("past the limit", with_header(header:format("0, 4294967296, 4294967296")))
      refused("damaged", with_header(header:format("-1,")))
      refused("damaged", with_header("{'descr': '<f4', 'shape': (1,)}", "1234"))
      refused("cut short", dew.load(scratch.write("made.npy", "\x93NUMPY\2\0\xff\xff\xff\xff{")))
      refused("version 4.0", dew.load(scratch.write("made.npy", "\x93NUMPY\4\0\1\0\0\0{")))
      assert.equal(peak, dew.stats().peak_bytes)
   end)
end)
