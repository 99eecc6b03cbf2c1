-- The check that runs after each pass over the IR, in every other spec. Here it is shown faulty code.
local host = require "spec.host"

---@param text string  instructions such as "add f32 0 1", with a comma between them
local function verify(text)
   return host.run(([[
      local instructions = {}
      for line in (%q):gmatch("[^,]+") do
         local words = {}
         for word in line:gmatch("%%S+") do table.insert(words, math.tointeger(word) or word) end
         table.insert(instructions, words)
      end
      return require "probed".verify(instructions)]]):format(text))
end

describe("the IR's verifier", function()
   local LEAVES = "uniform f32, uniform i32, uniform bool, "
   local LOOP = LEAVES .. "loop i32 1 1, state f32 3 0, while bool 3 2, next f32 5 4 0, end bool 3 6, "
   local ARM = LEAVES .. "when bool 2, sin f32 0, "

   it("takes sound code", function()
      assert.equal("nil", verify(ARM .. "merge f32 3 4 0, negate f32 5"))
      assert.equal("nil", verify(LOOP .. "final f32 7, less bool 8 0, select f32 9 0 8"))
   end)

   for fault, code in pairs {
      ["t3 (add) has the wrong number of operands"] = LEAVES .. "add f32 0",
      ["t3 (add) uses what does not come before it"] = LEAVES .. "add f32 0 3",
      ["t3 (add) has operands of the wrong types"] = LEAVES .. "add f32 1 0",
      ["t3 (xor) has operands of the wrong types"] = LEAVES .. "xor f32 0 0",
      ["t3 (select) has operands of the wrong types"] = LEAVES .. "select f32 1 0 0",
      ["t3 (state) has the wrong operands for its part in a loop"] = LEAVES .. "state f32 1 0",
      ["t5 (state) does not follow its loop's head"] = LEAVES .. "loop i32 1 1, convert i64 3, state f32 3 0",
      ["t5 (while) stands outside its loop"] = LEAVES .. "loop i32 1 1, loop i32 1 1, while bool 3 2",
      ["t8 (negate) uses a value from inside a loop or an arm that has ended"] = LOOP .. "negate f32 4",
      ["t3 (load) has operands of the wrong types"] = LEAVES .. "load f32 0",
      ["t3 (store) has operands of the wrong types"] = LEAVES .. "store f32 1 2",
      ["t4 (negate) uses a store as a value"] = LEAVES .. "store f32 1 0, negate f32 3",
      ["t5 (merge) has no value where its arm is skipped"] = ARM .. "merge f32 3 0 4",
      ["t6 (negate) uses a value from inside a loop or an arm that has ended"] = ARM .. "merge f32 3 4 0, negate f32 4",
      ["a loop has no end"] = LEAVES .. "loop i32 1 1",
   } do
      it("finds that " .. fault, function() assert.equal(fault, verify(code)) end)
   end
end)
