-- What `dew examine` has found: as text, as plain data, and as SARIF.

---@class port.Examined
---@field path string
---@field survey port.Survey
---@field findings dew.Finding[]

local MOST_REPEATS_SHOWN = 10

local reports = {}

---@param files port.Examined[]
---@return {files: integer, conversions: integer, unknown: integer, traps: integer}
function reports.count(files)
   local totals = { files = #files, conversions = 0, unknown = 0, traps = 0 }
   for _, file in ipairs(files) do
      totals.conversions = totals.conversions + #file.survey.changes
      totals.unknown = totals.unknown + #file.survey.unknown
      totals.traps = totals.traps + #file.findings
   end
   return totals
end

-- Text

---@param number integer
---@param noun string
---@return string
local function counted(number, noun) return ("%d %s%s"):format(number, noun, number == 1 and "" or "s") end

---@param files port.Examined[]
---@param remark string
---@return string
local function summary(files, remark)
   local totals = reports.count(files)
   return ("%s to convert%s, %d unknown, %s"):format(counted(totals.conversions, "name"), remark, totals.unknown,
      counted(totals.traps, "trap"))
end

-- The same message at several lines.
---@class port.Group
---@field message string
---@field order integer
---@field lines integer[]

---@param file port.Examined
---@param lists_changes boolean
---@return port.Group[]
local function group(file, lists_changes)
   local groups, by_message = {}, {}
   ---@param line integer
   ---@param message string
   local function add(line, message)
      if not by_message[message] then
         by_message[message] = { message = message, order = #groups, lines = {} }
         table.insert(groups, by_message[message])
      end
      local lines = by_message[message].lines
      if lines[#lines] ~= line then table.insert(lines, line) end
   end
   if lists_changes and file.survey.lacks_runtime then add(1, "would add #include <hip/hip_runtime.h>") end
   for _, change in ipairs(lists_changes and file.survey.changes or {}) do
      add(change.line, ("would convert %s to %s"):format(change.name, change.twin))
   end
   for _, item in ipairs(file.survey.unknown) do add(item.line, "unknown: " .. item.name) end
   for _, finding in ipairs(file.findings) do add(finding.line, finding.kind .. ": " .. finding.message) end
   table.sort(groups, function(a, b) return a.lines[1] < b.lines[1] or a.lines[1] == b.lines[1]
      and a.order < b.order end)
   return groups
end

---@param lines integer[]
---@return string
local function repeats(lines)
   if #lines == 1 then return "" end
   local last = math.min(#lines, 1 + MOST_REPEATS_SHOWN)
   local more = #lines > last and (" and %d more"):format(#lines - last) or ""
   return (" (also at line%s %s%s)"):format(#lines > 2 and "s" or "", table.concat(lines, ", ", 2, last), more)
end

---@param files port.Examined[]
---@param lists_changes boolean
---@return string
function reports.as_text(files, lists_changes)
   local lines = {}
   for _, file in ipairs(files) do
      local groups, survey = group(file, lists_changes), file.survey
      if groups[1] or survey.changes[1] or survey.lacks_runtime then
         table.insert(lines, file.path .. ": "
            .. summary({ file }, survey.lacks_runtime and " and a header to add" or ""))
      end
      for _, each in ipairs(groups) do
         table.insert(lines, ("%s:%d: %s%s"):format(file.path, each.lines[1], each.message, repeats(each.lines)))
      end
   end
   table.insert(lines, counted(#files, "file") .. ": " .. summary(files, ""))
   return table.concat(lines, "\n")
end

-- Data

---@param files port.Examined[]
---@param faults string[]
---@return table
function reports.as_data(files, faults)
   local entries = {}
   for i, file in ipairs(files) do
      local conversions = {}
      for j, change in ipairs(file.survey.changes) do
         conversions[j] = { line = change.line, name = change.name, twin = change.twin }
      end
      entries[i] = { path = file.path, conversions = conversions, adds_header = file.survey.lacks_runtime,
         unknown = file.survey.unknown, findings = file.findings }
   end
   return { files = entries, errors = faults, totals = reports.count(files) }
end

---@param path string
---@return string
local function uri_of(path)
   local escaped = path:gsub("[^A-Za-z0-9/._~-]", function(byte) return ("%%%02X"):format(byte:byte()) end)
   return path:find("^/") and "file://" .. escaped or escaped
end

---@param files port.Examined[]
---@param faults string[]
---@param version string
---@return table
function reports.as_sarif(files, faults, version)
   local results, rules, seen, notifications = {}, {}, {}, {}
   ---@param path string
   ---@param finding {line: integer, kind: string, message: string}
   local function add(path, finding)
      if not seen[finding.kind] then table.insert(rules, { id = finding.kind }) end
      seen[finding.kind] = true
      local place = { artifactLocation = { uri = uri_of(path) }, region = { startLine = finding.line } }
      table.insert(results, { ruleId = finding.kind, level = "warning", message = { text = finding.message },
         locations = { { physicalLocation = place } } })
   end
   for _, file in ipairs(files) do
      for _, item in ipairs(file.survey.unknown) do
         add(file.path, { line = item.line, kind = "unknown", message = item.name
            .. " has no HIP twin that dew knows" })
      end
      for _, finding in ipairs(file.findings) do add(file.path, finding) end
   end
   for i, fault in ipairs(faults) do notifications[i] = { level = "error", message = { text = fault } } end
   local run = { tool = { driver = { name = "dew", version = version, rules = rules } }, results = results }
   run.invocations = { { executionSuccessful = not faults[1], toolExecutionNotifications = notifications } }
   return { version = "2.1.0", runs = { run } }
end

return reports
