-- For specs of what dew can be built without. `needing("png numpy", it)` is `it` where those are here. Elsewhere it
-- declares one spec that is pending, or fails if DEW_SPEC_REQUIRE_COMPILERS is 1. `describe` serves in the same way.
local compilers = require "spec.support.compilers"
local dew = require "dew"

local lacks = {}

local function lacks_format(extension, library, saved)
   local path = os.tmpname()
   local _, message = dew.save(path .. extension, saved)
   os.remove(path)
   os.remove(path .. extension)
   return message and message:find("without " .. library) and "dew was built without " .. library
end

function lacks.lapack()
   local one = dew.full({ 1, 1 }, 1, { device = "cpu" })
   local solved, message = pcall(dew.solve, one, one)
   return not solved and message:find("install") and "LAPACK is missing"
end

function lacks.png() return lacks_format(".png", "libpng", dew.zeros({ 1, 1 }, { device = "cpu" })) end
function lacks.jpeg() return lacks_format(".jpg", "libjpeg", dew.zeros({ 1, 1 }, { device = "cpu" })) end
function lacks.zip() return lacks_format(".npz", "libzip", {}) end

function lacks.pillow() return not require "spec.support.python".has "PIL" and "there is no Python with Pillow" end

function lacks.mpfr() return not package.searchpath("spec.big", package.cpath) and "MPFR is missing" end

function lacks.numpy() return not require "spec.support.python".is_here and "there is no Python with NumPy" end

return function(names, declare)
   for name in names:gmatch("%S+") do
      local reason = lacks[name]()
      if reason then
         return function(title) require "busted".it(title, function() compilers.missing(reason) end) end
      end
   end
   return declare
end
