-- The text of the language: its grammar, the types that it gives, and what it says about mistakes.
local common = require "spec.support.common"
local compilers = require "spec.support.compilers"
local dew = require "dew"

local function evaluates(rows)
   for _, row in ipairs(rows) do
      local got = dew.parse(row[1]):eval(row[3])
      assert.same({ row[2], math.type(row[2]) }, { got, math.type(got) }, row[1])
   end
end

-- Each variable is named after its type.
local TYPES = { b = "bool", u8 = "u8", i32 = "i32", u32 = "u32", i64 = "i64", f32 = "f32", f64 = "f64", v2 = "vec2",
   v3 = "vec3", v4 = "vec4", d3 = "vec3<f64>", i3 = "vec3<i32>", c4 = "vec4<u8>", m2 = "mat2", m3 = "mat3",
   z = "complex", q = "quat" }

local function types(rows)
   for text, want in pairs(rows) do assert.same({ want }, { dew.check(text, TYPES) }, text) end
end

-- A row is a text, the column of its fault, and a part of the message.
local function refuses(rows)
   for _, row in ipairs(rows) do
      local result, message, place = dew.check(row[1], TYPES)
      assert.is_nil(result, row[1])
      assert.truthy(message:find(row[3], 1, true), message)
      assert.same({ line = 1, column = row[2] }, place, message)
   end
end

describe("the grammar", function()
   it("binds and groups operators as Lua does", function()
      evaluates {
         { "1 + 2 * 3", 7 }, { "10 - 3 - 2", 5 }, { "24 / 4 / 2", 3.0 }, { "-2^2", -4.0 }, { "2^3^2", 512.0 },
         { "2^-1", 0.5 }, { "7 // 2 * 2", 6 }, { "2 * 7 % 4", 2 }, { "1 << 2 + 1", 8 }, { "64 >> 2 << 1", 32 },
         { "1 | 6 & 4", 5 }, { "12 & 1 << 2", 4 }, { "~1 + 1", -1 }, { "1 << 2 < 5", true }, { "- + -3", 3 },
         { "not 1 == 2", false }, { "true or false and false", true }, { "1 != 2 and 1 ~= 2", true },
         { "(3 & 1) == 1", true }, { "-vec2(1, 2).y ^ 2", -4.0 }, { "vec3(1, 2, 3).zyx.rg.x", 3.0 },
      }
   end)

   it("reads numbers", function()
      evaluates {
         { "2", 2 }, { "0xff", 255 }, { "0XA", 10 }, { "007", 7 }, { "2.", 2.0 }, { ".5", 0.5 }, { "1e-5", 1e-5 },
         { "1.5E+3", 1500.0 }, { "1e999", math.huge }, { "5e-324", 5e-324 }, { "0xffffffffffffffff", -1 },
         { "9223372036854775807", math.maxinteger }, { "9223372036854775808", 2.0 ^ 63 },
         { "0." .. ("3"):rep(500), 1 / 3 },
      }
   end)

   it("skips comments and white space", function()
      evaluates {
         { "5 -- 3", 5 }, { "5--3", 8 }, { "5 --", 5 }, { "5 -- ** ?\n + 1", 6 }, { "5 --\r+ 1", 6 },
         { "\u{FEFF}1\u{A0}+\t2\r\n", 3 },
      }
   end)

   it("scopes let, which may shadow", function()
      evaluates {
         { "let a = 2; let a = a * a; a + 1", 5 }, { "let x = x + 1; x * x", 16, { x = 3 } },
         { "(let x = 10; x) + x", 13, { x = 3 } }, { "let a = 1; max(let a = 5; a, a) + a", 6 },
         { "let (a, b) = (1, 2); let (a, b) = (b, a); a * 10 + b", 21 }, { "let (a) = 4; a", 4 },
         { "let (a, b) = if 0 then (1, 2) else (3, 4); a * b", 12 },
         { "if 0 then 1 else if 1 then if 0 then 2 else 3 else 4", 3 },
      }
   end)

   it("keeps variables apart from functions and from the words of loops", function()
      evaluates {
         { "x(v) * x", 6.0, { v = { 2, 5 }, x = 3 } }, { "let sin = 0; cos(sin)", 1.0 },
         { "with + while + do", 7, { with = 1, ["while"] = 2, ["do"] = 4 } }, { "math.y", 2.0, { math = { 1, 2 } } },
      }
      for word in ("let if then else and or not for true false"):gmatch("%a+") do
         assert.is_nil((dew.check(("let %s = 1; 2"):format(word))), word)
         common.fails(function() dew.var(word) end, word)
      end
   end)

   it("gives a tuple's results one by one", function()
      assert.same({ 2, 1.5, true }, { dew.parse("let a = 1; if a then (2, 1.5, a > 0) else (0, 0, false)"):eval() })
      types { ["(f32, i3, b)"] = "(f32, vec3<i32>, bool)" }
   end)
end)

describe("types", function()
   it("are named in any case, and written in one form", function()
      for name, want in pairs { scalar = "f32", Float = "f32", DOUBLE = "f64", Vec3 = "vec3", ["vec2<f32>"] = "vec2",
         ["VEC4<U8>"] = "vec4<u8>", ["mat4<double>"] = "mat4<f64>", ["complex<f64>"] = "complex<f64>" } do
         assert.equal(want, dew.check("x", { x = name }))
      end
      for _, name in ipairs { "", "vec5", "int", "mat2<i32>", "vec3<bool>", "f32<f32>", "vec3<", "vec3<f64>x" } do
         common.fails(function() dew.check("x", { x = name }) end, "type")
      end
   end)

   it("of untyped parts follow their partners", function()
      types {
         ["f32 * 0.1"] = "f32", ["f64 * 0.1"] = "f64", ["u32 + 1"] = "u32", ["i64 + 1"] = "i64", ["i32 * 0.5"] = "f32",
         ["i64 * 0.5"] = "f64", ["d3 * pi()"] = "vec3<f64>", ["vec3(1, 2, 3) + f64"] = "vec3<f64>",
         ["(if b then 1 else 2) + u32"] = "u32", ["b + i64"] = "i64", ["i32 & 0xffffffff"] = "i32",
      }
   end)

   it("take the defaults, result by result", function()
      types {
         ["1"] = "i32", ["1.5"] = "f32", ["1 / 2"] = "f32", ["sin(i32)"] = "f32", ["sin(i64)"] = "f64",
         ["if f64 > 0 then 0.1 else 0.2"] = "f64", ["if i64 > 0 then 1 else 2"] = "i64", ["b + b"] = "i32",
         ["i32(f64) / 2"] = "f64", ["let h = i32 / 2; (h, h + i32(f64))"] = "(f32, f64)",
         ["let unused = f64; 0.5"] = "f32",
      }
   end)

   it("of two typed operands are the wider one's", function()
      types {
         ["i64 + f32"] = "f32", ["f32 + f64"] = "f64", ["i32 + i64"] = "i64", ["u32 + i32"] = "i64",
         ["u8 + u8"] = "i32", ["u8 + u32"] = "u32", ["i32 << i64"] = "i32", ["b & b"] = "bool", ["b & i32"] = "i32",
         ["if b then i32 else f64"] = "f64", ["if b then u8 else 0"] = "u8", ["i3 * f32"] = "vec3",
         ["i32 ^ 2"] = "f32", ["i32 // 2"] = "i32", ["floor(i3)"] = "vec3<i32>", ["max(u8, i32, u32)"] = "i64",
         ["z * f64"] = "complex<f64>", ["m3 * d3"] = "vec3<f64>", ["q * v3"] = "vec3", ["f32 and i64"] = "bool",
      }
   end)

   it("of constructors, casts and components", function()
      types {
         ["vec2(1, 2)"] = "vec2", ["vec2(i32, 2)"] = "vec2<i32>", ["vec2(i32, 2.5)"] = "vec2",
         ["vec4(c4.rgb, 0)"] = "vec4<u8>", ["mat2(i32, 0, 0, 1)"] = "mat2", ["complex(i32, 0)"] = "complex",
         ["u8(v4)"] = "vec4<u8>", ["f64(m2)"] = "mat2<f64>", ["q.xyz"] = "vec3", ["v2.xxyy"] = "vec4",
      }
   end)

   it("work out what is untyped and uniform in 64 bits", function()
      local x = dew.array { 0 }
      assert.equal(1.0, dew.map("x + (big + 1 - big)", { x = x, big = 1e9 })[1])
      assert.equal(0.0, dew.map("x + big + 1 - big", { x = x, big = 1e9 })[1])
      evaluates { { "x * 0.1", 3 * 0.1, { x = 3 } }, { "x << 40", 1 << 40, { x = 1 } } }
   end)
end)

describe("an error", function()
   it("shows its line, with a caret", function()
      local _, message, place = dew.check("let a = 1;\r\n\ta +\u{A0}* 2\n+ 3")
      assert.equal("expected an expression, found '*' at line 2, column 6\n   a +\u{A0}* 2\n       ^", message)
      assert.same({ line = 2, column = 6 }, place)
   end)

   it("shows only a part of a long line", function()
      local _, message = dew.check(("x + "):rep(1000) .. "$" .. (" + x"):rep(1000))
      local line, caret = message:match("\n(.*)\n(.*)")
      assert.equal("$", line:sub(#caret, #caret))
      assert.is_true(#line < 140)
   end)

   it("points at the Lua caller", function()
      local line = debug.getinfo(1, "l").currentline + 1
      common.fails(function() dew.parse("1 +") end, ("language_spec.lua:%d:"):format(line))
   end)

   it("says what to write instead", function()
      refuses {
         { "x ** 2", 3, "write '^'" }, { "b && b", 3, "write 'and'" }, { "b || b", 3, "write 'or'" },
         { "!b", 1, "write 'not'" }, { "2x", 2, "write '2 * x'" }, { "1,5", 2, "'1.5'" }, { "1.5f", 4, "write '1.5'" },
         { "1 < f32 < 3", 9, "'a < b and b < c'" }, { "2 * pi", 5, "write 'pi()'" }, { "1 − 2", 3, "write '-'" },
         { "math.sin(f32)", 1, "write 'sin(...)'" }, { "math.huge", 1, "write 'inf()'" }, { "1 × 2", 3, "write '*'" },
         { "sqr(f32)", 1, "did you mean 'sqrt'" }, { "1 + F32", 5, "did you mean 'f32'" }, { "~b", 1, "write 'not'" },
         { "i32 & 1 == 0", 9, "parentheses" }, { "i32 == 0 | b", 10, "parentheses" }, { "f32 = 1", 5, "'=='" },
         { "i32 ~ 1", 5, "xor" }, { "1 + if b then 1 else 2", 5, "parentheses" }, { "2 (1)", 3, "'*'" },
      }
   end)

   it("names what is wrong with the text", function()
      refuses {
         { "", 1, "the text ends" }, { "(1", 3, "expected ')'" }, { "1)", 2, "found ')'" }, { "()", 2, "expression" },
         { "if b then 1", 12, "expected 'else'" }, { "let a = 1", 10, "expected ';'" }, { "1.2.3", 1, "malformed" },
         { "1\0", 2, "0x00" }, { "1 +\u{200B}2", 4, "U+200B" }, { "\xff", 1, "0xFF" }, { "max(1,)", 7, "expression" },
         { "0x10000000000000000", 1, "64 bits" }, { "sin(1, 2)", 1, "1 argument" }, { "max(1)", 1, "argument" },
         { "(1, 2) + 1", 1, "tuple" }, { "((1, 2), 3)", 2, "tuple" }, { "let a = (1, 2); a", 7, "is given 2" },
         { "if b then (1, 2) else 3", 1, "2 and 1 results" }, { "if (1, 2) then 1 else 2", 4, "tuple" },
         { "let (a, a) = (1, 2); a", 9, "'a' twice" },
      }
   end)

   it("names the types that do not fit", function()
      refuses {
         { "v2 + v3", 4, "'+' cannot take (vec2, vec3)" }, { "v3 < v3", 4, "(vec3, vec3)" }, { "m2 + 1", 4, "mat2" },
         { "1 / m2", 3, "mat2" }, { "m3 * v2", 4, "(mat3, vec2)" }, { "v3 * q", 4, "quat" }, { "z % 2", 3, "complex" },
         { "f32 & 1", 5, "integer" }, { "xor(f32, 1)", 1, "integer" }, { "sin(m2)", 1, "'sin' cannot take (mat2)" },
         { "mix(m2, m2, 0)", 1, "'mix'" }, { "cross(v2, v2)", 1, "(vec3, vec3)" }, { "isnan(v2)", 1, "scalar" },
         { "v2.z", 4, "vec2 has no component 'z'" }, { "v4.xg", 4, "component" }, { "z.x", 3, "'re' and 'im'" },
         { "vec3(v2)", 1, "add up" }, { "mat2(1)", 1, "columns" }, { "column(m2, 3)", 1, "literal" },
         { "column(m2, i32)", 1, "literal" }, { "bool(v2)", 1, "scalar" }, { "i32(z)", 1, "complex" },
         { "if v2 then 1 else 2", 1, "condition" }, { "if b then v2 else 1", 1, "one shape" }, { "not v2", 1, "vec2" },
         { "u32 + -1", 7, "does not fit u32" }, { "i32 + 2147483648", 7, "does not fit i32" },
         { "i32 & 0x100000000", 7, "does not fit i32" }, { "let a = v2 + v3; 1", 12, "vec3" },
      }
   end)

   it("is all that comes of any text", function()
      local words, accepted = {}, 0
      local listed = "( ) , ; = let if then else f32 v3 i32 z 1 .5 . x + - * ^ & << < not vec2( min( \xE2"
      for word in listed:gmatch("%S+") do words[#words + 1] = word end
      math.randomseed(1)
      for _ = 1, 20000 do
         local parts = {}
         for i = 1, math.random(7) do parts[i] = words[math.random(#words)] end
         local result, message = dew.check(table.concat(parts, " "), TYPES)
         if result then accepted = accepted + 1 else assert(message:find("\n *^$"), message) end
      end
      assert.is_true(accepted > 100)
   end)
end)

describe("a locale with a decimal comma", function()
   it("changes neither reading nor writing", function()
      compilers.require_success("command -v localedef && test -e /usr/share/i18n/locales/de_DE",
         "the sources of locales are not installed")
      local script = [[
         local dew = require "dew"
         assert(os.setlocale(arg[1]) and ("%.1f"):format(1 / 2) == arg[2])
         local e = dew.parse("1.5 * x + max(1,5)")
         print(e, dew.emit_hip(e), e:eval { x = 3 } == 19 / 2, dew.vec2(1 / 4, 1), dew.var("x") + 1 / 4)
         print(dew.map(e, { x = dew.array({ 3 }, { device = "sim-cuda" }) })[1] == 19 / 2)
         local path, third = os.getenv("LOCPATH") .. "/t.csv", dew.array({ 1 / 3 }, { type = "f64", device = "cpu" })
         print(dew.save(path, third) and dew.load(path)[1][1] == 1 / 3, io.open(path):read())
      ]]
      assert.equal("1.5 * x + max(1, 5)\t((1.5f * x) + 5.0f)\ttrue\tvec2(0.25, 1)\tx + 0.25\ntrue\n" ..
         "true\t0.3333333333333333\n",
         compilers.run([[(folder=$(mktemp -d) && trap 'rm -r "$folder"' EXIT &&
            localedef -i de_DE -f ISO-8859-1 "$folder/de_DE" && LOCPATH=$folder lua5.4 FILE de_DE 0,5)]], script))
   end)
end)
