-- Cuts a file into its functions, macros and other declarations, and finds how the lanes of each work together, with
-- what it calls and with what calls it.
local set = require("port.rules").set
local words = require "port.audit.words"

local COMPARISONS = set "< <= > >= == !="
local ARITHMETIC = set "% / * + >> &"
local SHUFFLE_WORDS, DIRECTION_WORDS, SYNC_WORDS = set "shfl", set "up down xor", set "sync"
local TEAM_WORDS = set "warp lane shfl shuffle ballot reduce reduction scan"
local ATTRIBUTES = set "__launch_bounds__ __attribute__ __align__ alignas decltype"
local TRUE_SIZES = set "warpSize __AMDGCN_WAVEFRONT_SIZE{- __}"

---@class port.Traits
---@field wide? boolean  it goes by the warp's true size
---@field open? boolean  it has a shuffle or a vote that takes in the whole warp, however large; or it may have
---@field closed? boolean  it has a shuffle with a width, a tile, or volatile memory, which need no more than 32 lanes
---@field halved? boolean  it has the first of those
---@field divides? boolean  it numbers the warps
---@field flat? boolean  it numbers the threads of a block across its rows
---@field launched? boolean  by this file

---@class port.Scope
---@field first integer
---@field last integer
---@field name? string
---@field is_device? boolean
---@field is_host? boolean  as well
---@field is_function? boolean
---@field narrow? boolean  it returns 32 bits
---@field adapts? boolean  it compares something with warpSize
---@field offsets table<string, true>  what its shuffles of the whole warp go by
---@field shuffled table<integer, string>  the same, by the token of each call
---@field exponents table<string, true>  those of them that stand in `1 << i`
---@field sources table<string, true>  the lanes that they read from
---@field own port.Traits  with those of what it names
---@field team port.Traits  and of what names it

-- Each branch of an #if may open the same brace.
---@param depths integer[]  at each #if that is open
---@param directive string
---@param depth integer
---@return integer depth
local function follow_branch(depths, directive, depth)
   if directive:find("^if") then depths[#depths + 1] = depth end
   if directive == "endif" then depths[#depths] = nil end
   return directive:find("^el") and depths[#depths] or depth
end

---@param audit port.Audit
---@param first integer
---@return port.Scope
local function cut(audit, first)
   local text, hash, depth, depths, brackets = audit.text, audit.directive[first], 0, {}, 0
   local scope = { first = first, last = audit.count, own = {}, team = {} }
   scope.offsets, scope.shuffled, scope.exponents, scope.sources = {}, {}, {}, {}
   scope.name = hash and text[first + 1] == "define" and text[first + 2] or nil
   for i = first, audit.count do
      local word = text[i]
      if depth == 0 and (hash or not scope.is_function) and audit.directive[i] ~= hash then
         scope.last = i - 1
         break
      end
      if depth == 0 and not hash then
         scope.is_device = scope.is_device or word == "__global__" or word == "__device__"
         scope.is_host = scope.is_host or word == "__host__"
         if brackets == 0 and not scope.name and word == "=" and text[first] ~= "template" then
            scope.name = text[i - 1]
         end
         if brackets == 0 and not scope.name and word == "(" and not ATTRIBUTES[text[i - 1]] then
            scope.name, scope.is_function, scope.narrow = text[i - 1], true, audit:follows_narrow_type(i - 1)
         end
         brackets = brackets + (word == "(" and 1 or word == ")" and brackets > 0 and -1 or 0)
      end
      if audit.directive[i] == i then depth = follow_branch(depths, text[i + 1], depth) end
      if not hash and not audit.directive[i] and not audit.skipped[i] then
         if word == "{" and (depth > 0 or scope.is_function) then depth = depth + 1 end
         if word == "}" then depth = math.max(depth - 1, 0) end
         if depth == 0 and (word == "}" or word == ";" or word == "{") then
            scope.last = i
            break
         end
      end
   end
   return scope
end

-- A wrapper such as WARP_SHFL_DOWN counts, but not a tile's method, whose width is its own.
---@param audit port.Audit
---@param scope port.Scope
---@param i integer
---@param true_sizes table<string, true>
local function read_shuffle(audit, scope, i, true_sizes)
   local arguments, place = audit:arguments(i), audit:says(i, SYNC_WORDS) and 3 or 2
   local offset, width = arguments[place], arguments[place + 1]
   local is_whole = not width or true_sizes[audit.text[width[2]]] == true
   if words.shuffles[audit.text[i]] then scope.own[is_whole and "open" or "closed"] = true end
   scope.own.halved = scope.own.halved or not is_whole and words.shuffles[audit.text[i]]
   if not offset or not is_whole then return end
   local last = audit.text[offset[2]] == ")" and offset[2] - 1 or offset[2]
   local name = audit.text[last]
   if audit.text[last - 1] == "<<" and audit:number(last - 2) == 1 then scope.exponents[name] = true end
   if audit:says(i, DIRECTION_WORDS) then
      scope.shuffled[i] = name
      scope.offsets[name] = true
   else
      scope.sources[name] = true
   end
end

-- Whether a ballot is moved down to its own half of the wave, as the advice has it.
---@param audit port.Audit
---@param i integer
---@return boolean
local function is_halved(audit, i)
   local _, close = audit:arguments(i)
   return close ~= nil and audit.text[close + 1] == ">>" and audit.text[close + 3] == "__lane_id"
end

---@param audit port.Audit
---@param scope port.Scope
---@param i integer
---@param true_sizes table<string, true>
local function read_name(audit, scope, i, true_sizes)
   local text, own = audit.text, scope.own
   local word, before = text[i], text[i - 1]
   if word == "y" and text[i - 2] == "threadIdx" and (text[i + 1] == "*" or text[i - 3] == "*") then own.flat = true end
   if before == "." or before == "->" or word == scope.name then return end
   if true_sizes[word] then
      local is_operand = ARITHMETIC[before] or ARITHMETIC[text[i + 1]]
      local is_tested = not is_operand and (COMPARISONS[before] or COMPARISONS[text[i + 1]])
      local is_asked = is_tested and (audit.kind[i - 2] == "number" or audit.kind[i + 2] == "number")
      own.wide, own.divides = own.wide or not is_asked, own.divides or before == "/"
      scope.adapts = scope.adapts or is_tested
   elseif words.ballots[word] or words.votes[word] then
      own[is_halved(audit, i) and "closed" or "open"] = true
   elseif word == "volatile" or word == "tiled_partition" or word == "__syncwarp" then
      own.closed = true
   elseif text[i + 1] == "(" and audit:says(i, SHUFFLE_WORDS) then
      read_shuffle(audit, scope, i, true_sizes)
   end
end

-- Macros and constants that some branch sets to 64 are the true size too, and a warpSize of the file's own is not.
---@param audit port.Audit
---@return table<string, true>
local function find_true_sizes(audit)
   local text, sizes = audit.text, {}
   for name in pairs(TRUE_SIZES) do sizes[name] = true end
   for i = 2, audit.count - 1 do
      local value = text[i - 1] == "define" and audit:number(i + 1) or text[i + 1] == "=" and audit:number(i + 2)
      if value == 64 and words.measures_warp(text[i]) then sizes[text[i]] = true end
      if value == 32 and text[i] == "warpSize" and not audit.skipped[i] then sizes.warpSize = nil end
   end
   return sizes
end

---@param to port.Traits
---@param from port.Traits
local function add_traits(to, from)
   for trait, holds in pairs(from) do to[trait] = to[trait] or holds end
end

---@param audit port.Audit
---@param scope port.Scope
---@param named table<string, port.Traits>  of the scopes before it
---@param defined table<string, true>
local function take_from_named(audit, scope, named, defined)
   for i = scope.first, scope.last do
      local word = audit.text[i]
      if named[word] and not audit.skipped[i] then add_traits(scope.own, named[word]) end
      local is_foreign = not defined[word] and audit.text[i + 1] == "(" and not word:find("^__")
      if is_foreign and audit.text[i - 1] ~= "." and audit.text[i - 1] ~= "::" and audit:says(i, TEAM_WORDS) then
         scope.own.open = true
      end
   end
end

-- A host's function launches kernels that have nothing to do with each other.
---@param audit port.Audit
---@param scope port.Scope
---@param callers table<string, port.Traits>  what the scopes after it have given to each name
local function give_to_named(audit, scope, callers)
   add_traits(scope.team, scope.own)
   add_traits(scope.team, callers[scope.name] or {})
   local is_host = scope.is_function and not scope.is_device
   for i = scope.first, scope.last do
      if is_host and audit:opens_launch(i) then scope.team.launched = true end
   end
   for i = scope.first, scope.last do
      local traits = callers[audit.text[i]]
      if traits then add_traits(traits, is_host and { launched = scope.team.launched } or scope.team) end
   end
end

---@param audit port.Audit
---@return port.Scope[]
return function(audit)
   local scopes, defined, named, callers, true_sizes = {}, {}, {}, {}, find_true_sizes(audit)
   local first = 1
   while first <= audit.count do
      local scope = cut(audit, first)
      scopes[#scopes + 1], first = scope, scope.last + 1
      if scope.name then defined[scope.name], named[scope.name], callers[scope.name] = true, {}, {} end
   end
   for _, scope in ipairs(scopes) do
      for i = scope.first, scope.last do
         if audit.kind[i] == "name" and not audit.skipped[i] then read_name(audit, scope, i, true_sizes) end
      end
   end
   -- The second round is for what is defined after its use.
   for _ = 1, 2 do
      for _, scope in ipairs(scopes) do
         take_from_named(audit, scope, named, defined)
         if scope.name then add_traits(named[scope.name], scope.own) end
      end
   end
   for _ = 1, 2 do
      for i = #scopes, 1, -1 do give_to_named(audit, scopes[i], callers) end
   end
   audit.true_sizes, audit.named = true_sizes, named
   return scopes
end
