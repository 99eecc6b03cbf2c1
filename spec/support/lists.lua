-- Plain lists, to build arrays from and to compare them with.
local lists = {}

function lists.of(count, element)
   local list = {}
   for i = 1, count do list[i] = element(i) end
   return list
end

-- All the components of an array's elements, or of one value.
function lists.flat(source)
   local list = {}
   for i = 1, #source do
      local element = source[i]
      if type(element) == "userdata" then
         for part = 1, #element do list[#list + 1] = element[part] end
      else
         list[#list + 1] = element
      end
   end
   return list
end

return lists
