-- A contestant's side of the requests that bench/peer.lua describes, for Lua 5.4 and for LuaJIT.

---@class Request what `load` was told
---@field name string
---@field type string
---@field count integer
---@field width integer
---@field batch integer
---@field side integer the length of a row
---@field program? string the name of a whole program, whose request is a ProgramRequest
---@field results integer how many numbers the result has
---@field reduce boolean
---@field formula string
---@field text string
---@field folder string
---@field inputs string[]
---@field patterns string[] the packed period of each input

---@class Loaded
---@field forms table<string, fun(): fun(): any> each compiles the job, and gives a function that runs it
---@field spoil fun() fills the output with NaN
---@field result fun(returned: any): string
---@field free fun()

local function split(text, pattern)
   local fields = {}
   for field in text:gmatch(pattern) do fields[#fields + 1] = field end
   return fields
end

---@return Request
local function read_job(fields)
   local job = { patterns = {} }
   for i = 2, #fields do
      local key, value = fields[i]:match("^(%a+)=(.*)")
      job[key] = value
   end
   job.count, job.width, job.reduce = tonumber(job.count), tonumber(job.width), job.reduce == "1"
   job.side, job.results = tonumber(job.side), tonumber(job.results)
   job.batch, job.inputs = tonumber(job.batch), split(job.inputs, "%S+")
   for index, name in ipairs(job.inputs) do
      local file = assert(io.open(job.folder .. "/" .. name, "rb"))
      job.patterns[index] = file:read("*a")
      file:close()
   end
   return job
end

---@param version string
---@param now fun(): number
---@param load fun(job: Request): Loaded
return function(version, now, load)
   local requests, loaded, runs, returned = {}, nil, nil, nil

   function requests.load(fields)
      if loaded then loaded.free() end
      loaded, runs = nil, {}
      loaded = load(read_job(fields))
      collectgarbage()
      local forms = {}
      for form in pairs(loaded.forms) do forms[#forms + 1] = form end
      table.sort(forms)
      return table.concat(forms, " ")
   end

   function requests.prepare(fields)
      loaded.spoil()
      local start = now()
      runs[fields[2]] = loaded.forms[fields[2]]()
      returned = runs[fields[2]]()
      return now() - start
   end

   function requests.result()
      local bytes = loaded.result(returned)
      return #bytes, bytes
   end

   function requests.time(fields)
      local run, deadline, calls, best = runs[fields[2]], now() + tonumber(fields[3]), tonumber(fields[4]), math.huge
      repeat
         local start = now()
         for _ = 1, calls do run() end
         local finish = now()
         best = math.min(best, finish - start)
      until finish > deadline
      return best / calls
   end

   io.write("ok ", version, "\n")
   io.flush()
   for line in io.lines() do
      local fields = split(line, "[^\t]+")
      local ok, answer, bytes = pcall(requests[fields[1]], fields)
      io.write(ok and "ok " or "error ", tostring(answer):gsub("\n", " "), "\n", bytes or "")
      io.flush()
   end
end
