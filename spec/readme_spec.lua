-- The examples of the README and the manual. A `-->` comment says what its line prints.
local common = require "spec.support.common"
local process = require "spec.support.process"

local function squeezed(text) return (text:gsub("%s+", " "):gsub(" $", "")) end

-- Each example is padded to the line where it stands, so that an error points into the page.
local function examples_of(path)
   local file <close> = assert(io.open(path))
   local text, examples = file:read("a"), {}
   for at, code in text:gmatch("```lua\n()(.-)```") do
      local above = text:sub(1, at - 1):gsub("[^\n]", "")
      table.insert(examples, { path = path, line = #above, code = above .. code })
   end
   return examples
end

-- An array prints the device that it is on, which the manual takes to be the CPU.
local function check(example, device)
   local promised, printed = {}, {}
   for text in example.code:gmatch("%-%-> ([^\n]*)") do
      table.insert(promised, squeezed((text:gsub("%] on cpu {", "] on " .. device .. " {"))))
   end
   local function record(...)
      local values = table.pack(...)
      for i = 1, values.n do values[i] = tostring(values[i]) end
      table.insert(printed, squeezed(table.concat(values, " ")))
   end
   local globals = setmetatable({ print = record, io = { write = function() end } }, { __index = _G })
   assert(load(example.code, "@" .. example.path, "t", globals))()
   assert.is_true(#promised > 0, "the example shows no result")
   assert.same(promised, printed)
end

local examples = examples_of("README.md")
assert(#examples > 0, "the README has no examples")
for path in process.shell("ls docs/*.md"):gmatch("%S+") do
   for _, example in ipairs(examples_of(path)) do
      if example.code:find("-->", 1, true) then table.insert(examples, example) end
   end
end

common.on_each_device("the example", function(device)
   for _, example in ipairs(examples) do
      it(("at %s:%d prints what it says"):format(example.path, example.line), function()
         check(example, device)
      end)
   end
end)
