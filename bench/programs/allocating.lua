---For a function that gives new arrays. Each call frees the last one's, and reads from its own, so that none of their
---work can be put off until the clock has stopped.
---@param compute fun(): ...: table
return function(compute)
   local results = {}
   return function()
      for _, array in ipairs(results) do array:free() end
      results = { compute() }
      for _, array in ipairs(results) do assert(array[1]) end
      return table.unpack(results)
   end
end
