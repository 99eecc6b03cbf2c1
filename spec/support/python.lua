-- Runs Python with NumPy, the other party to the specs of files.
local process = require "spec.support.process"

local python = {}

local interpreter
for _, name in ipairs { "/usr/bin/python3", "python3" } do
   interpreter = interpreter or select(2, process.start(name .. " -c 'import numpy.random'")()) and name
end
python.is_here = interpreter and true or false

---@param module string
---@return boolean
function python.has(module)
   return python.is_here and select(2, process.start(("%s -c 'import %s'"):format(interpreter, module))())
end

-- Runs `code` in `folder`, with NumPy as `np` and spec/support/ on its path, and gives what it prints.
---@param folder string
---@param code string  indented as a whole
---@return string
function python.run(folder, code)
   assert(interpreter, "the specs need Python with NumPy")
   return process.shell("export PYTHONPATH=$PWD/spec/support && cd %s && " .. interpreter .. " -B -c %s", folder,
      "import numpy as np\nif True:\n" .. code)
end

return python
