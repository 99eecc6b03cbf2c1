-- Comments that silence findings: `dew: ignore` for all, or `dew: ignore(mask, unknown)` for those kinds. One that has
-- a line to itself is about the next.

local MARK = "dew: ignore"

---@alias port.Silenced table<integer, table<string, true>>  the kinds at each line, with "" for all

local silence = {}

---@param silenced port.Silenced
---@param line integer
---@param text string
---@param after integer  the byte after the mark
local function add(silenced, line, text, after)
   local kinds = text:sub(after, after + 200):match("^%(([^)\n]*)%)")
   silenced[line] = silenced[line] or {}
   silenced[line][""] = silenced[line][""] or not kinds or nil
   for kind in (kinds or ""):gmatch("[^%s,]+") do silenced[line][kind] = true end
end

-- A comment is whatever lies between tokens.
---@param tokens port.Tokens
---@return port.Silenced
function silence.in_tokens(tokens)
   local source, silenced, before, line_end = tokens.source, {}, 0, 0
   for at, after in source:gmatch("()" .. MARK .. "%f[^%w_]()") do
      while before < tokens.count and tokens.start[before + 1] < at do before = before + 1 end
      local gap = before > 0 and tokens.start[before] + #tokens.text[before] or 1
      if line_end < gap then line_end = source:find("\n", gap, true) or #source end
      local line = tokens.line[before > 0 and at < line_end and before or before + 1]
      if at >= gap and line then add(silenced, line, source, after) end
   end
   return silenced
end

-- Of a build file.
---@param silenced port.Silenced
---@param number integer
---@param code string
---@param comment string
function silence.in_line(silenced, number, code, comment)
   local after = comment:match(MARK .. "%f[^%w_]()")
   if after then add(silenced, code:find("%S") and number or number + 1, comment, after) end
end

---@generic T
---@param findings T[]  with a line, and a kind unless it is "unknown"
---@param silenced port.Silenced
---@return T[]
function silence.apply(findings, silenced)
   local left = {}
   for _, finding in ipairs(findings --[[@as table[] ]]) do
      local kinds = silenced[finding.line] or {}
      if not kinds[""] and not kinds[finding.kind or "unknown"] then table.insert(left, finding) end
   end
   return left
end

return silence
