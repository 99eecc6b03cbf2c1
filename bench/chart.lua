-- Draws dew's speed against the best peer as an SVG bar chart, a panel for each table. Bars start from parity on a
-- logarithmic scale, so that twice as fast and half as fast look equally large.
local report = require "bench.report"

local WIDTH, ROW, HEADING, LABELS, MARGIN = 440, 22, 44, 76, 110

---@class Panel
---@field title string
---@field bars {name: string, ratio: number, rival: string}[]

---@param panels Panel[]
---@return string svg
return function(panels)
   local low, high, rows = -1, 1, 0
   for _, panel in ipairs(panels) do
      rows = math.max(rows, #panel.bars)
      for _, bar in ipairs(panel.bars) do
         low = math.min(low, math.floor(math.log(bar.ratio, 2)))
         high = math.max(high, math.ceil(math.log(bar.ratio, 2)))
      end
   end
   local function place(ratio) return LABELS + (math.log(ratio, 2) - low) / (high - low) * (WIDTH - LABELS - MARGIN) end

   local lines, columns, height = {}, math.min(#panels, 2), HEADING + rows * ROW + 24
   local function draw(text, ...) lines[#lines + 1] = text:format(...) end
   draw('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">',
      math.max(columns, 1) * WIDTH, (#panels + 1) // 2 * height + 40)
   draw('<rect width="100%%" height="100%%" fill="white"/>')
   draw('<text x="12" y="24" font-size="15" font-weight="bold">Speed of dew against the best peer</text>')
   for index, panel in ipairs(panels) do
      draw('<g transform="translate(%d %d)">', (index - 1) % 2 * WIDTH, (index - 1) // 2 * height + 30)
      draw('<text x="12" y="%d" font-weight="bold">%s</text>', HEADING - 14, panel.title)
      for power = low, high do
         local x = place(2 ^ power)
         draw('<path d="M%.1f %dv%d" stroke="%s"/>', x, HEADING - 4, rows * ROW + 4, power == 0 and "#444" or "#e4e4e4")
         draw('<text x="%.1f" y="%d" text-anchor="middle" font-size="10" fill="#666">%sx</text>', x,
            HEADING + rows * ROW + 14, power < 0 and "1/" .. (1 << -power) or 1 << power)
      end
      for row, bar in ipairs(panel.bars) do
         local y, left, right = HEADING + (row - 1) * ROW, place(math.min(bar.ratio, 1)), place(math.max(bar.ratio, 1))
         draw('<text x="12" y="%d">%s</text>', y + 12, bar.name)
         draw('<rect x="%.1f" y="%d" width="%.1f" height="15" fill="%s"/>', left, y, right - left,
            bar.ratio >= 1 and "#2a7ab0" or "#d9822b")
         draw('<text x="%.1f" y="%d">%s <tspan fill="#666">%s</tspan></text>', right + 6, y + 12,
            report.ratio(bar.ratio), bar.rival)
      end
      draw("</g>")
   end
   return table.concat(lines, "\n") .. "\n</svg>\n"
end
