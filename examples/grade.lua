-- Grades a photo by its histogram: the darkest and lightest tones become black and white, and the median mid-grey.
-- With no photo, it paints a dull one. Usage: grade.lua [PHOTO.png [OUT.png]]
local dew = require "dew"

local path, bins = arg[2] or "graded.png", 256

-- Five ridges in the haze, under a low sun.
---@return dew.Array
local function paint()
   return dew.map([[
      let p = vec2(index(2), index(1)) / size(1);
      let sun = smoothstep(0.07, 0.06, distance(p, vec2(1, 0.27))) + 0.6 * exp(-4 * distance(p, vec2(1, 0.27)));
      let sky = lerp(vec3(0.35, 0.55, 0.9), vec3(1, 0.7, 0.45), saturate(2 * p.y)) + sun * vec3(0.5, 0.4, 0.2);
      let scene = for ridge = 1, 5 with c = sky do (
         let bumps = for k = 1, 6 with h = 0 do h + sin(2.1^k * 1.7 * p.x + 2.4 * ridge * k) / 2.1^k;
         let land = lerp(vec3(0.6, 0.55, 0.65), vec3(0, 0.08, 0.06), ridge / 5) + 0.15 * (p.y - 0.12 * ridge - 0.4);
         lerp(c, land, smoothstep(0, 0.004, p.y - 0.3 - 0.11 * ridge - 0.09 * bumps)));
      vec4(0.15 + 0.3 * scene + 0.002 * normal(1), 1)
   ]], nil, { shape = { 400, 600 } })
end

dew.define("luma", { "c" }, "dot(c.rgb, vec3(0.2126, 0.7152, 0.0722))")

-- Draws a picture and its histogram, and gives the tones below which 0.5%, 50% and 99.5% of the pixels lie.
---@param when string
---@param picture dew.Array
---@return number black, number median, number white
local function survey(when, picture)
   local histogram = dew.scatter("sum", "1 + i32(round(saturate(luma(c)) * (bins - 1)))", 1,
      { c = picture, bins = bins }, { out = dew.zeros(bins, "i64") })
   local below = dew.scan("sum", "n / total", { n = histogram, total = #picture })
   local black, median, white = dew.reduce("count", "(below < 0.005, below < 0.5, below < 0.995)", { below = below })
   dew.show(picture, { height = 12 })
   dew.show(histogram, { height = 5 })
   print(("%s: black %d, median %d, white %d"):format(when, black, median, white))
   return black / (bins - 1), median / (bins - 1), white / (bins - 1)
end

local photo = arg[1] and assert(dew.load(arg[1])) or paint()
local black, median, white = survey("before", photo)
if white == black then black, white = 0, 1 end -- a flat picture has nothing to stretch

local graded = dew.map([[
   let gamma = log(0.5) / log(clamp(inverse_lerp(black, white, median), 0.1, 0.9));
   vec4(saturate(inverse_lerp(black, white, c.rgb)) ^ gamma, c.a)
]], { c = photo, black = black, median = median, white = white })
survey("after", graded)
assert(dew.save(path, graded))
print("saved " .. path)
