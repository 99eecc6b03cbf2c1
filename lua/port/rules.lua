-- Makes the table of twins from the rules in rules/. A rule says how a library spells its names for each vendor, and
-- which of them HIP has:
--
--    Event{Create Destroy}   EventCreate and EventDestroy. Braces may nest, and follow each other
--    Memcpy{- Async}         Memcpy and MemcpyAsync
--    MallocHost=HostMalloc   an exception, whose twin has the second in its place
--
-- A name that no rule gives is never guessed at. Its twin might not exist, or be another function: the driver's
-- cuMemcpy is not hipMemcpy. And a project may have a cudaCheck of its own, in a header that is not at hand.

---@class port.Rule
---@field header string  of CUDA's, that gives the names
---@field cuda string  with %s for what differs from name to name
---@field hip string
---@field respell? "camel"|"capital"  how that part changes
---@field names? string
---@field newer? string  those whose twins came after ROCm 5.2

---@class port.Twin
---@field name string
---@field header string
---@field is_newer boolean

local rules = { libraries = { "runtime", "driver", "numbers", "blas", "rand", "fft", "sparse", "solver", "cub" } }

---@param text string
---@param at integer
---@return string[] words  up to a closing brace, or the end
---@return integer after
local function expand(text, at)
   local words = {}
   at = text:match("^%s*()", at)
   while text:find("^[^}]", at) do
      local stems = { "" }
      while text:find("^[^%s}]", at) do
         local endings, grown = { text:match("^[^%s{}]+", at) }, {}
         if endings[1] then
            at = at + #endings[1]
         else
            endings, at = expand(text, at + 1)
         end
         for _, stem in ipairs(stems) do
            for _, ending in ipairs(endings) do table.insert(grown, ending == "-" and stem or stem .. ending) end
         end
         stems = grown
      end
      table.move(stems, 1, #stems, #words + 1, words)
      at = text:match("^%s*()", at)
   end
   return words, at + 1
end

---@param text string
---@return table<string, true>
function rules.set(text)
   local members = {}
   for _, word in ipairs((expand(text, 1))) do members[word] = true end
   return members
end

-- By the letters' codes, which no locale changes.
local respellings = {}

---@param part string  such as WARP_SIZE
---@return string
function respellings.camel(part)
   return (part:gsub("([A-Z])([A-Z0-9]*)_?", function(first, others)
      return first .. others:gsub("[A-Z]", function(letter) return string.char(letter:byte() + 32) end)
   end))
end

---@param part string
---@return string
function respellings.capital(part)
   return (part:gsub("^[a-z]", function(letter) return string.char(letter:byte() - 32) end))
end

---@param twins table<string, port.Twin>
---@param rule port.Rule
---@param list "names"|"newer"
local function apply(twins, rule, list)
   local respell = respellings[rule.respell]
   for _, word in ipairs((expand(rule[list] or "", 1))) do
      local part, exception = word:match("^([^=]*)=?(.*)")
      local other = exception ~= "" and exception or respell and respell(part) or part
      twins[rule.cuda:format(part)] = { name = rule.hip:format(other), header = rule.header,
         is_newer = list == "newer" }
   end
end

---@return table<string, port.Twin>
function rules.make_twins()
   local twins = {}
   for _, library in ipairs(rules.libraries) do
      for _, rule in ipairs(require("port.rules." .. library)) do
         apply(twins, rule, "names")
         apply(twins, rule, "newer")
      end
   end
   return twins
end

return rules
