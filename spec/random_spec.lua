-- Random numbers, against Philox4x32-10 written in Lua.
local common = require "spec.support.common"
local dew = require "dew"
local grid = require "spec.support.grid"

local fails, fn = common.fails, dew.fn
local WORD = 0xffffffff

---@param c integer[]
---@param low integer
---@param high integer
---@return integer[]
local function philox(c, low, high)
   for _ = 1, 10 do
      local first, second = 0xD2511F53 * c[1], 0xCD9E8D57 * c[3]
      c = { second >> 32 ~ c[2] ~ low, second & WORD, first >> 32 ~ c[4] ~ high, first & WORD }
      low, high = low + 0x9E3779B9 & WORD, high + 0xBB67AE85 & WORD
   end
   return c
end

---@param seed integer
---@param position integer
---@param k? integer
---@param stream? integer
---@return number[]
local function uniform(seed, position, k, stream)
   local counter = { position - 1 & WORD, position - 1 >> 32, (k or 0) & WORD, stream or 0 }
   local words = philox(counter, seed & WORD, seed >> 32)
   for j = 1, 4 do words[j] = (words[j] >> 8) / 2 ^ 24 end
   return words
end

---@param seed integer
---@param position integer
---@param k? integer
---@return number[]
local function normal(seed, position, k)
   local u, values = uniform(seed, position, k, 1), {}
   for j = 1, 3, 2 do
      local radius, angle = math.sqrt(-2 * math.log(1 - u[j])), 2 * math.pi * u[j + 1]
      values[j], values[j + 1] = radius * math.cos(angle), radius * math.sin(angle)
   end
   return values
end

local cases = {
   { "random(0)", function(at) return uniform(0, at)[1] end },
   { "random2(seed).y", function(at) return uniform(grid.seed, at)[2] end },
   { "random3(-n, index(2)).z", function(at, _, j) return uniform(-3, at, j)[3] end },
   { "random4(1e6, -1).w", function(at) return uniform(1000000, at, -1)[4] end },
   { "for i = 1, n with most = 0 do max(most, random(u32(-index(1)), i))", function(at, row)
      return math.max(uniform(-row & WORD, at, 1)[1], uniform(-row & WORD, at, 2)[1], uniform(-row & WORD, at, 3)[1])
   end },
   { "normal(seed)", function(at) return normal(grid.seed, at)[1] end, 1e-5 },
   { "normal2(seed).y", function(at) return normal(grid.seed, at)[2] end, 1e-5 },
   { "normal3(7, n).z", function(at) return normal(7, at, 3)[3] end, 1e-5 },
   { "normal4(7, n).w", function(at) return normal(7, at, 3)[4] end, 1e-5 },
}
grid.describe("random numbers", cases)

describe("random numbers", function()
   it("start from Philox's known answer", function()
      assert.same({ 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 }, philox({ 0, 0, 0, 0 }, 0, 0))
      assert.equal(0x6627e8 / 2 ^ 24, dew.parse("random(0)"):eval())
   end)

   it("are those of the first position in eval, for a seed of any size", function()
      for _, seed in ipairs { 1, -1, 1 << 32, math.mininteger, math.maxinteger } do
         assert.same(uniform(seed, 1, 5), { table.unpack(fn.random4(dew.var("seed"), 5):eval { seed = seed }) })
      end
      assert.equal("(f32, vec2, vec3, vec4)", dew.check("(random(1), normal2(1), random3(1), normal4(1))"))
   end)

   it("have the moments of their distributions, and no correlation", function()
      local means = { dew.reduce("mean", [[
         let (u, z) = (random2(1), normal2(1));
         (u.x, u.x^2, u.x * u.y, u.x * random(2), u.x * random(1, 1), z.x, z.x^2, z.x^4, z.x * z.y, z.x * u.x)
      ]], nil, { shape = 1e6 }) }
      for i, want in ipairs { 1 / 2, 1 / 3, 1 / 4, 1 / 4, 1 / 4, 0, 1, 3, 0, 0 } do
         assert.near(want, means[i], i == 8 and 0.04 or 0.005)
      end
   end)

   it("need their second argument inside a loop", function()
      dew.define("jitter", { "seed" }, "random(seed) - 0.5")
      fails(function() dew.parse("for i = 1, 3 with s = 0 do s + normal(1)") end, "write 'normal(seed, i)'")
      fails(function() dew.parse("for i = 1, 3 with s = 0 while random(1) < 2 do s") end, "needs a second argument")
      fails(function() dew.parse("for i = 1, 3 with s = 0 do s + jitter(1)") end, "'jitter' draws a random number")
      fails(function() dew.loop(1, 3, { 0 }, function(_, s) return s + fn.random(1) end) end, "needs a second argument")
      assert.equal(3 * uniform(1, 1)[1], dew.parse("let r = random(1); for i = 1, 2 with s = f64(r) do s + r"):eval())
   end)

   it("may be drawn by a call that a loop's Lua function makes", function()
      local loop = dew.loop(1, 2, { 0 }, function(_, s) return s + dew.map("random(77)", nil, { shape = 2 })[2] end)
      assert.equal(2 * uniform(77, 2)[1], loop:eval())
   end)

   it("parse back when a substitution has taken them into a loop", function()
      local draw = dew.parse("random(seed)")
      local loop = dew.loop(1, 2, { 0 }, function(i) return draw:subs { seed = i } end)
      assert.equal(uniform(2, 1)[1], dew.parse(tostring(loop)):eval())
   end)

   it("take only integers", function()
      fails(function() dew.parse("random(0.5)"):eval() end, "0.5 stands where an integer is needed")
      fails(function() dew.parse("random(x)"):type() end, "a seed must be an integer, not f32")
      fails(function() dew.parse("normal(1, x)"):type() end, "the second argument must be an integer, not f32")
      fails(function() dew.parse("random()") end, "takes 1 or 2 arguments")
   end)
end)
