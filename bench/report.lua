-- What a benchmark prints: progress on stderr, and on stdout its tables, its targets and what went wrong, as plain
-- text or as Markdown. A missed target is only reported; a wrong result from dew fails the run.
local report = { markdown = false }

local targets, omissions, failures, checks = {}, {}, {}, 0

function report.progress(message, ...) io.stderr:write("bench: ", message:format(...), "\n") end

---@param count number
---@return string such as "1.6e7"
function report.count(count)
   local short = ("%.2e"):format(count):gsub("%.?0*e%+0?", "e")
   return count >= 1e5 and tonumber(short) == count and short or ("%d"):format(count)
end

local function three_digits(number)
   return (number >= 100 and "%.0f" or number >= 10 and "%.1f" or "%.2f"):format(number)
end

---@param seconds? number
function report.time(seconds)
   if not seconds then return "-" end
   for _, unit in ipairs { { 1, " s" }, { 1e-3, " ms" }, { 1e-6, " µs" } } do
      if seconds >= unit[1] then return three_digits(seconds / unit[1]) .. unit[2] end
   end
   return three_digits(seconds * 1e9) .. " ns"
end

---@param ratio? number
function report.ratio(ratio) return ratio and three_digits(ratio) .. "x" or "-" end

---@param share? number
function report.share(share) return share and ("%.1f%%"):format(share * 100) or "-" end

---@param bytes number
---@param seconds? number
function report.bandwidth(bytes, seconds) return seconds and three_digits(bytes / seconds / 1e9) .. " GB/s" or "-" end

---@param dividend? number
---@param divisor? number
---@return number?
function report.divide(dividend, divisor) return dividend and divisor and dividend / divisor end

---The geometric mean and the least of some ratios.
---@param ratios number[]
---@return number? mean, number? minimum
function report.summarize(ratios)
   if #ratios == 0 then return end
   local sum = 0
   for _, ratio in ipairs(ratios) do sum = sum + math.log(ratio) end
   return math.exp(sum / #ratios), math.min(table.unpack(ratios))
end

---@param text string
function report.paragraph(text) io.write(text, "\n\n") end

---@param title string
---@param rows string[][] the first holds the columns' names
function report.table(title, rows)
   report.paragraph((report.markdown and "### " or "== ") .. title)
   local widths = {}
   for _, row in ipairs(rows) do
      for column, cell in ipairs(row) do widths[column] = math.max(widths[column] or 0, utf8.len(cell)) end
   end
   for index, row in ipairs(rows) do
      local cells = {}
      for column, width in ipairs(widths) do
         local cell = row[column] or ""
         local padding = (" "):rep(width - utf8.len(cell))
         cells[column] = column == 1 and cell .. padding or padding .. cell
      end
      print(report.markdown and "| " .. table.concat(cells, " | ") .. " |" or table.concat(cells, "  "))
      if report.markdown and index == 1 then print("|---" .. ("|--:"):rep(#widths - 1) .. "|") end
   end
   print()
   io.stdout:flush()
end

---@param what string
---@param measured? number nil if it could not be
---@param relation ">="|"<="
---@param goal number
---@param show fun(value?: number): string
function report.target(what, measured, relation, goal, show)
   local met = measured and (relation == ">=" and measured >= goal or relation == "<=" and measured <= goal)
   local verdict = not measured and "not measured" or met and "met" or "MISSED"
   table.insert(targets, { what, relation .. " " .. show(goal), show(measured), verdict })
end

local function add(list, message)
   if list[message] then return end
   report.progress("%s", message)
   list[#list + 1], list[message] = message, true
end

---Records a peer that could not run, or whose result was wrong.
---@param message string
function report.omit(message) add(omissions, message) end

---Records an error or a wrong result from dew.
---@param message string
function report.fail(message) add(failures, message) end

---Counts a result that was checked and is right.
function report.checked() checks = checks + 1 end

---@return boolean passed
function report.finish()
   if #targets > 0 then report.table("Targets", { { "measure", "target", "measured", "" }, table.unpack(targets) }) end
   if #omissions > 0 then report.paragraph("Not run, or not counted:\n\n- " .. table.concat(omissions, "\n- ")) end
   if #failures > 0 then report.paragraph("FAILED:\n\n- " .. table.concat(failures, "\n- ")) end
   print(("Results checked and right: %d. Failures of dew: %d."):format(checks, #failures))
   return #failures == 0
end

return report
