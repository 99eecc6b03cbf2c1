-- Draws dew's speed against the best peer as an SVG bar chart, a panel for each table. Bars start from parity on a
-- logarithmic scale, so that twice as fast and half as fast look equally large.
local report = require "bench.report"

local WIDTH, ROW, HEADING, FOOTING, LABELS, MARGIN = 440, 22, 44, 24, 100, 110

---@class Bar
---@field name string
---@field ratio number
---@field rival string

---@class Panel
---@field title string
---@field bars Bar[]

---The powers of two between which every bar lies.
---@param panels Panel[]
---@return integer low, integer high
local function find_range(panels)
   local low, high = -1, 1
   for _, panel in ipairs(panels) do
      for _, bar in ipairs(panel.bars) do
         low = math.min(low, math.floor(math.log(bar.ratio, 2)))
         high = math.max(high, math.ceil(math.log(bar.ratio, 2)))
      end
   end
   return low, high
end

---@param draw fun(format: string, ...: any)
---@param panel Panel
---@param low integer
---@param high integer
local function draw_panel(draw, panel, low, high)
   local function place(ratio) return LABELS + (math.log(ratio, 2) - low) / (high - low) * (WIDTH - LABELS - MARGIN) end
   local height = #panel.bars * ROW

   draw('<text x="12" y="%d" font-weight="bold">%s</text>', HEADING - 14, panel.title)
   for power = low, high do
      local x = place(2 ^ power)
      draw('<path d="M%.1f %dv%d" stroke="%s"/>', x, HEADING - 4, height + 4, power == 0 and "#444" or "#e4e4e4")
      draw('<text x="%.1f" y="%d" text-anchor="middle" font-size="10" fill="#666">%sx</text>', x,
         HEADING + height + 14, power < 0 and "1/" .. (1 << -power) or 1 << power)
   end
   for row, bar in ipairs(panel.bars) do
      local y, left, right = HEADING + (row - 1) * ROW, place(math.min(bar.ratio, 1)), place(math.max(bar.ratio, 1))
      draw('<text x="12" y="%d">%s</text>', y + 12, bar.name)
      draw('<rect x="%.1f" y="%d" width="%.1f" height="15" fill="%s"/>', left, y, right - left,
         bar.ratio >= 1 and "#2a7ab0" or "#d9822b")
      draw('<text x="%.1f" y="%d">%s <tspan fill="#666">%s</tspan></text>', right + 6, y + 12,
         report.ratio(bar.ratio), bar.rival)
   end
end

---@param panels Panel[]
---@return string svg
return function(panels)
   local lines = {}
   local function draw(format, ...) table.insert(lines, format:format(...)) end
   draw('<rect width="100%%" height="100%%" fill="white"/>')
   draw('<text x="12" y="24" font-size="15" font-weight="bold">Speed of dew against the best peer</text>')

   -- Each panel goes under the shorter of two columns.
   local low, high = find_range(panels)
   local bottoms = { 30, 30 }
   for _, panel in ipairs(panels) do
      local column = bottoms[2] < bottoms[1] and 2 or 1
      draw('<g transform="translate(%d %d)">', (column - 1) * WIDTH, bottoms[column])
      draw_panel(draw, panel, low, high)
      draw("</g>")
      bottoms[column] = bottoms[column] + HEADING + #panel.bars * ROW + FOOTING
   end

   local opening = '<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif"'
      .. ' font-size="12">\n'
   local width, height = (#panels > 1 and 2 or 1) * WIDTH, math.max(bottoms[1], bottoms[2]) + 10
   return opening:format(width, height) .. table.concat(lines, "\n") .. "\n</svg>\n"
end
