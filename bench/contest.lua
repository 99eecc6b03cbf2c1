-- Runs one job in every form that each contestant has for it: checks the results, then times the right ones in
-- rounds, so that a noisy spell falls on all alike.
local reference = require "bench.reference"
local report = require "bench.report"
local shell = require "bench.shell"
local system = require "bench.system"

local contest = {}

-- A form this many times slower than the fastest peer decides nothing, and stops once it has had this many seconds.
local HOPELESS, PATIENCE = 3, 0.3

---Reads a packed result of so many bytes, and says what is wrong with it, if anything is.
---@alias Check fun(output: file*, length: string): string?

---@class Job
---@field workload Workload
---@field type string
---@field count integer
---@field folder? string where the inputs' patterns are put
---@field reference? Reference if it does not follow from the workload's formula
---@field request? string[] the `load` request of a job that has no Reference
---@field check? Check of such a job's results
---@field side? integer the length of a row
---@field batch? integer how many calls a form queues on a GPU before it waits
---@field forms? table<string, table<string, boolean>> for a contestant named here, the only forms to run

---@class Entry
---@field peer Peer
---@field form string
---@field first number seconds from the text to the first result
---@field seconds number of the best call
---@field spent number seconds on timing

---@param job Job
local function complain(job, peer, form, fault)
   local message = ("%s%s on %s, %s, %s elements: %s"):format(peer.name, form and " (" .. form .. ")" or "",
      job.workload.name, job.type, report.count(job.count), fault)
   if peer.name == "dew" then report.fail(message) else report.omit(message) end
end

---Writes out the patterns of a job's inputs.
---@param job Job
---@return string[] request, Check
local function set_out(job)
   local workload = job.workload
   local expected = job.reference or reference.new(workload, job.type, job.count)
   for index, name in ipairs(expected.names) do shell.write(job.folder .. "/" .. name, expected.patterns[index]) end
   local request = {
      "load", "name=" .. workload.name, "type=" .. job.type, "count=" .. job.count, "folder=" .. job.folder,
      "inputs=" .. table.concat(expected.names, " "), "width=" .. (workload.width or 1),
      "reduce=" .. (workload.reduce and 1 or 0), "formula=" .. (workload.formula or ""),
      "text=" .. (workload.text or ""), "batch=" .. (job.batch or 1),
      "side=" .. (job.side or 0), "results=" .. expected.results,
   }
   return request, function(output, length) return reference.check(expected, output, tonumber(length)) end
end

---Has each contestant load the job and run it once in each form. Gives the forms whose results are right.
---@param peers Peer[]
---@param job Job
---@return Entry[]
function contest.enter(peers, job)
   local entries, request, check = {}, job.request, job.check
   if not request then request, check = set_out(job) end
   for _, peer in ipairs(peers) do
      local forms, failure = peer:ask(request)
      if not forms then complain(job, peer, nil, failure) end
      local wanted = job.forms and job.forms[peer.name]
      for form in (forms or ""):gmatch("%S+") do
         if not wanted or wanted[form] then
            local first, fault = peer:ask { "prepare", form }
            if first then fault = select(2, peer:ask({ "result" }, check)) end
            if fault then
               complain(job, peer, form, fault)
            else
               report.checked()
               table.insert(entries, { peer = peer, form = form, first = tonumber(first), seconds = math.huge })
            end
         end
      end
   end
   return entries
end

---Times a job. Gives each contestant's best entry under its name, and every entry under "NAME FORM".
---@param peers Peer[]
---@param job Job
---@param options {rounds: integer, slice: number}
---@param calls? integer how many are timed as one batch
---@return table<string, Entry>
function contest.run(peers, job, options, calls)
   local entries, best, fastest = contest.enter(peers, job), {}, math.huge
   for round = 1, options.rounds do
      for turn = 1, #entries do
         local entry = entries[(turn + round) % #entries + 1]
         local name, spent = entry.peer.name, entry.spent or 0
         if name == "dew" or spent < PATIENCE or entry.seconds < HOPELESS * fastest then
            local start = system.now()
            local seconds, failure = entry.peer:ask { "time", entry.form, options.slice, calls or 1 }
            entry.spent = spent + system.now() - start
            if seconds then
               entry.seconds = math.min(entry.seconds, tonumber(seconds))
               best[name .. " " .. entry.form] = entry
               if not best[name] or entry.seconds < best[name].seconds then best[name] = entry end
               if name ~= "dew" and name ~= "probe" then fastest = math.min(fastest, entry.seconds) end
            else
               complain(job, entry.peer, entry.form, failure)
            end
         end
      end
   end
   return best
end

return contest
