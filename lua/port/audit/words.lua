-- The words by which code shows that it is about warps.
local set = require("port.rules").set

local words = {
   shuffles = set "__shfl{- _up _down _xor}{- _sync}",
   ballots = set "__ballot{- _sync} __activemask __match_{any all}_sync",
   votes = set "__{any all}{- _sync} __reduce_{add min max and or xor}_sync",
   warp = set "warp warps wid nwarps wave waves wavefront lane lanes",
   lane = set "lane",
}

local OF_WARP, COUNTS = set "warp wave wavefront", set "warps nwarps waves max min"
local SIZES = set "size sz width length len dim mask threads count shift bits"

---@param name string
---@return boolean
function words.takes_mask(name)
   local is_warp_call = words.shuffles[name] or words.ballots[name] or words.votes[name]
   return name == "__syncwarp" or is_warp_call and name:find("_sync$") ~= nil or false
end

-- The words of a name, such as "lane" and "id" in laneId or LANE_ID.
---@param name string
---@return string[]
function words.of(name)
   local spaced = name:gsub("([a-z0-9])([A-Z])", "%1 %2"):gsub("[_0-9]", " ")
   spaced = spaced:gsub("[A-Z]", function(letter) return string.char(letter:byte() + 32) end)
   spaced = spaced:gsub("warpsize", "warp size"):gsub("(%l%l%l%l)id%f[%z ]", "%1 id")
   local list = {}
   for word in spaced:gmatch("%S+") do table.insert(list, word) end
   return list
end

-- Whether a name such as WARP_SIZE or kThreadsPerWarp measures a warp, as WARP_TILE_M, MAX_WARPS, ROWS_PER_WARP and a
-- bare `lanes` do not.
---@param name string
---@return boolean
function words.measures_warp(name)
   local list, measures = words.of(name), false
   for i, word in ipairs(list) do
      if COUNTS[word] then return false end
      local is_counted = list[i - 1] == "per" and list[i - 2] ~= "threads" and list[i - 2] ~= "lanes"
      local is_sized = SIZES[list[i + 1]] or i == #list and word ~= "lane"
      measures = measures or (OF_WARP[word] or word == "lane") and is_sized and not is_counted
   end
   return measures
end

return words
