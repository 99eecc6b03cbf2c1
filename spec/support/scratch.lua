-- A folder for the files of the specs in the current `describe`.
local process = require "spec.support.process"

---@return table scratch  its `folder` exists while those specs run
return function()
   local busted, scratch = require "busted", {}
   busted.lazy_setup(function() scratch.folder = process.make_folder() end)
   busted.lazy_teardown(function() process.remove_folder(scratch.folder) end)

   function scratch.path(name) return scratch.folder .. "/" .. name end

   function scratch.read(name)
      local file <close> = assert(io.open(scratch.path(name), "rb"))
      return file:read("a")
   end

   function scratch.write(name, bytes)
      local file <close> = assert(io.open(scratch.path(name), "wb"))
      assert(file:write(bytes))
      return scratch.path(name)
   end

   return scratch
end
