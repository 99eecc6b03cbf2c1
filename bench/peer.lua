-- A contestant's process, from the benchmark's side. It is frozen except while it answers a request, so its threads
-- cannot spin while another contestant is timed. A request is a line of fields with tabs between them, and an answer
-- is a line, "ok TEXT" or "error TEXT". The first answer comes unasked, and names the contestant's version.
--
--    load KEY=VALUE...        takes a job and makes its arrays; answers with the forms in which it can run the job
--    prepare FORM             spoils the output, then compiles and runs once; answers with the seconds that took
--    result                   answers with the size of that run's packed result, and then sends it
--    time FORM SECONDS CALLS  runs batches of CALLS for SECONDS; answers with the best batch's seconds a call
local system = require "bench.system"

---@class Peer
---@field name string
---@field version string
---@field package process integer
---@field package input file*
---@field package output file*
local Peer = {}
Peer.__index = Peer

---@return string? answer, string? failure
local function answer(self)
   local status, text = (self.output:read("l") or "error its process ended"):match("^(%S*) ?(.*)")
   if status == "ok" then return text end
   return nil, text
end

---@param name string
---@param command string
---@param processors? integer how many it may use
---@return Peer?, string? failure
function Peer.start(name, command, processors)
   local self = setmetatable({ name = name }, Peer)
   self.process, self.input, self.output = system.spawn("exec " .. command, processors)
   local version, failure = answer(self)
   if not version then return self:finish(), failure end
   system.freeze(self.process)
   self.version = version
   return self
end

---@param request (string|number)[]
---@param receive? fun(output: file*, answer: string): string? reads what follows the answer, and may find fault with it
---@return string? answer, string? failure
function Peer:ask(request, receive)
   system.thaw(self.process)
   self.input:write(table.concat(request, "\t"), "\n")
   self.input:flush()
   local text, failure = answer(self)
   if text and receive then failure = receive(self.output, text) end
   system.freeze(self.process)
   if failure then return nil, failure end
   return text
end

---@return nil
function Peer:finish()
   system.finish(self.process)
   self.input:close()
   self.output:close()
end

return Peer
