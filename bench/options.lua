-- Reads a benchmark's command line by a list of its options, from which the text of --help comes too.

---@class Option
---@field [1] string its name
---@field [2] string what it means
---@field default? string an option with neither this nor `value` is a flag
---@field value? string what --help calls its value
---@field list? boolean whether it takes several values, with commas or spaces between them
---@field choices? string[] the values that it may have; all of them by default
---@field number? "whole"|"any" whether its values are positive numbers

local function refuse(message, ...)
   io.stderr:write(message:format(...), " (--help lists the options)\n")
   os.exit(2)
end

---@param option Option
local function default(option) return option.default or option.choices and table.concat(option.choices, ",") end

---@param option Option
---@param word string
local function convert(option, word)
   if option.choices then
      for _, choice in ipairs(option.choices) do
         if word == choice then return word end
      end
      refuse("--%s takes %s, not '%s'", option[1], table.concat(option.choices, ", "), word)
   end
   if not option.number then return word end
   local number = tonumber(word)
   if number and option.number == "whole" then number = math.tointeger(number) end
   if number and number > 0 then return number end
   refuse("--%s takes a positive %snumber, not '%s'", option[1], option.number == "whole" and "whole " or "", word)
end

---@param usage string
---@param known Option[]
local function help(usage, known)
   print(usage)
   for _, option in ipairs(known) do
      local value = option.value or option.list and "LIST" or option.number and "N" or ""
      print(("  %-20s%s"):format("--" .. option[1] .. " " .. value, option[2]))
      if default(option) then print(("%22s(default: %s)"):format("", default(option))) end
   end
   os.exit(0)
end

---Gives each option's value by its name. A list of choices also has `true` under each one that was chosen.
---@param arguments string[]
---@param usage string
---@param known Option[]
---@return table<string, any>
return function(arguments, usage, known)
   local by_name, given, values, index = {}, {}, {}, 1
   for _, option in ipairs(known) do by_name["--" .. option[1]] = option end
   while arguments[index] do
      local word = arguments[index]
      if word == "--help" or word == "-h" then help(usage, known) end
      local option = by_name[word] or refuse("there is no option '%s'", word)
      if option.value or default(option) then
         index = index + 1
         given[option] = arguments[index] or refuse("%s needs a value", word)
      else
         values[option[1]] = true
      end
      index = index + 1
   end
   for _, option in ipairs(known) do
      local text = given[option] or default(option)
      if text and option.list then
         local list = {}
         for word in text:gmatch("[^,%s]+") do
            table.insert(list, convert(option, word))
            if option.choices then list[word] = true end
         end
         values[option[1]] = list
      elseif text then
         values[option[1]] = convert(option, text)
      end
   end
   return values
end
