-- The built-ins as textbooks write them, for the numbers of spec.big, which nothing here can overflow. A value is one
-- such number, or a flat list of them.
local big = require "spec.big"
local lists = require "spec.support.lists"

local references = setmetatable({}, { __index = big })

local function scaled(v, k) return lists.of(#v, function(i) return v[i] * k end) end
local function plus(a, b) return lists.of(#a, function(i) return a[i] + b[i] end) end

local function dot(a, b)
   local sum = 0
   for i = 1, #a do sum = sum + a[i] * b[i] end
   return sum
end

local function cross(a, b)
   return { a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1] }
end
local function length(v) return big.sqrt(dot(v, v)) end
local function normalize(v) return scaled(v, 1 / length(v)) end

references.length, references.normalize = length, normalize

function references.distance(a, b) return length(plus(a, scaled(b, -1))) end
function references.rsqrt(x) return 1 / big.sqrt(x) end
function references.fract(x) return x - big.rint_floor(x) end
function references.mod(a, b) return a - b * big.rint_floor(a / b) end
function references.inverse_lerp(a, b, v) return (v - a) / (b - a) end
function references.remap(x, a, b, c, d) return c + (d - c) * (x - a) / (b - a) end

function references.smoothstep(low, high, x)
   local t = (x - low) / (high - low)
   if t < 0 then return big.set(0) end
   if t > 1 then return big.set(1) end
   return t * t * (3 - 2 * t)
end

function references.reflect(i, n) return plus(i, scaled(n, -2 * dot(i, n))) end

function references.refract(i, n, eta)
   local k = 1 - eta * eta * (1 - dot(n, i) ^ 2)
   if k < 0 then return scaled(i, 0) end
   return plus(scaled(i, eta), scaled(n, -(eta * dot(n, i) + big.sqrt(k))))
end

function references.rotate2d(v, angle)
   local c, s = big.cos(angle), big.sin(angle)
   return { v[1] * c - v[2] * s, v[1] * s + v[2] * c }
end

function references.rotate3d(v, k, angle)
   local c = big.cos(angle)
   return plus(plus(scaled(v, c), scaled(cross(k, v), big.sin(angle))), scaled(k, dot(k, v) * (1 - c)))
end

function references.rotate(v, q)
   local t = scaled(cross(q, v), 2)
   return plus(plus(v, scaled(t, q[4])), cross(q, t))
end

function references.axis_angle(axis, angle)
   local q = scaled(normalize(axis), big.sin(angle / 2))
   q[4] = big.cos(angle / 2)
   return q
end

function references.quat_inverse(q) return scaled({ -q[1], -q[2], -q[3], q[4] }, 1 / dot(q, q)) end

-- By Gauss and Jordan, for a matrix that needs no pivoting. Its columns serve as rows.
function references.matrix_inverse(m)
   local side, rows, flat = math.tointeger(math.sqrt(#m)), {}, {}
   for i = 1, side do
      rows[i] = lists.of(2 * side, function(j)
         return j <= side and m[(i - 1) * side + j] or big.set(j - side == i and 1 or 0)
      end)
   end
   for i = 1, side do
      rows[i] = scaled(rows[i], 1 / rows[i][i])
      for j = 1, side do
         if j ~= i then rows[j] = plus(rows[j], scaled(rows[i], -rows[j][i])) end
      end
   end
   for i = 1, side do table.move(rows[i], side + 1, 2 * side, #flat + 1, flat) end
   return flat
end

function references.polar(r, angle) return { r * big.cos(angle), r * big.sin(angle) } end
function references.arg(z) return big.atan2(z[2], z[1]) end
function references.complex_div(a, b) return scaled({ dot(a, b), a[2] * b[1] - a[1] * b[2] }, 1 / dot(b, b)) end
function references.complex_exp(z) return references.polar(big.exp(z[1]), z[2]) end
function references.complex_log(z) return { big.log(length(z)), references.arg(z) } end
function references.complex_sqrt(z) return references.polar(big.sqrt(length(z)), references.arg(z) / 2) end

return references
