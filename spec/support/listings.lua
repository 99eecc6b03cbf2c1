-- A kernel's machine code, from a vendor's real compiler and its disassembler.
local compilers = require "spec.support.compilers"
local dew = require "dew"

local Listing = {}
Listing.__index = Listing

-- The patterns of each kind of instruction.
local KINDS = {
   cuda = {
      [16] = "^LDG%.E%.128", [4] = "^LDG%.E ", wide_store = "^STG%.E%.128", f64 = "^D[AFMS][DMUE]%u",
      shared_atomic = "^ATOMS%.[AMP][DAIO]%u[ C]", compare_and_swap = "^ATOMS%.CAS", generic_atomic = "^ATOM%.",
      branch = "^BRA", f64_product = "^D[FM][MU][AL]",
   },
   hip = {
      [16] = "^global_load_dwordx4", [4] = "^global_load_dword ", wide_store = "^global_store_dwordx4",
      f64 = "^v_[afm][dmu][dal]c?_f64", shared_atomic = "^ds_[am][da][dx]_.*u32", compare_and_swap = "^ds_cmpst",
      generic_atomic = "^flat_atomic", branch = "^s_c?branch", f64_product = "^v_[fml][mud][ale]%l*_f64",
   },
}

local function read_cuda(object)
   compilers.require_program("cuobjdump")
   local output, instructions = compilers.run("cuobjdump -sass -res-usage FILE", object), {}
   for address, text in output:gmatch("/%*(%x+)%*/ +([^\n;]*);") do
      local ends, predicated = text:find("^BRA 0x") or text:find("^EXIT"), text:find("^@")
      text = text:gsub("^@%S+ ", "")
      local target = text:match("^BRA .*0x(%x+)")
      target = target and tonumber(target, 16)
      table.insert(instructions,
         { address = tonumber(address, 16), text = text, target = target, ends = ends, predicated = predicated })
   end
   return instructions, tonumber(output:match("STACK:(%d+)")) + tonumber(output:match("LOCAL:(%d+)"))
end

local function read_hip(object, arch)
   compilers.require_program("llvm-objdump")
   compilers.require_program("llvm-readelf")
   local output = compilers.run(("llvm-objdump -d --mcpu=%s FILE && llvm-readelf --notes FILE"):format(arch), object)
   local instructions = {}
   for text, address in output:gmatch("\n\t([^\n]-) *// (%x+):") do
      local instruction, words = { address = tonumber(address, 16), text = text }, text:match("^s_c?branch%S* (%d+)")
      if words then instruction.target = instruction.address + 4 + 4 * ((tonumber(words) ~ 0x8000) - 0x8000) end
      instruction.ends = text:find("^s_branch") or text:find("^s_endpgm")
      table.insert(instructions, instruction)
   end
   return instructions, tonumber(output:match("%.private_segment_fixed_size: (%d+)"))
end

-- `make_text` is called only once the compiler is known to be there.
function Listing.of(compiler, make_text)
   compilers.require(compiler.target)
   local object = dew.compile(compiler.target, make_text(), { arch = compiler.arch })
   local instructions, scratch_bytes = (compiler.target == "cuda" and read_cuda or read_hip)(object, compiler.arch)
   assert(#instructions > 10, "the disassembler's output was not understood")
   local listing = { instructions = instructions, scratch_bytes = scratch_bytes, target = compiler.target }
   return setmetatable(listing, Listing)
end

function Listing:is(instruction, kind) return instruction.text:find(KINDS[self.target][kind]) ~= nil end

function Listing:count(kind)
   local count = 0
   for _, instruction in ipairs(self.instructions) do count = count + (self:is(instruction, kind) and 1 or 0) end
   return count
end

-- AMD's code says when it waits for a load. NVIDIA's waits where it next names a register that a load is filling.
local function waits(self, instruction, filling)
   if self.target == "hip" then return instruction.text:find("^s_waitcnt vmcnt") ~= nil end
   for register in instruction.text:gmatch("%f[%w]R(%d+)") do
      if filling[tonumber(register)] then return true end
   end
   return false
end

-- The most loads of so many bytes that are started with no branch and no wait between them.
function Listing:most_in_flight(bytes)
   local most, count, filling = 0, 0, {}
   for _, instruction in ipairs(self.instructions) do
      if self:is(instruction, "branch") or waits(self, instruction, filling) then count, filling = 0, {} end
      if self:is(instruction, bytes) then
         local first = tonumber(instruction.text:match(" R(%d+)")) or 0
         for register = first, first + bytes // 4 - 1 do filling[register] = true end
         count = count + 1
         most = math.max(most, count)
      end
   end
   return most
end

-- The positions of the instructions that may run after the one at `at`.
local function successors(self, at, positions)
   local instruction, after = self.instructions[at], {}
   after[1] = positions[instruction.target]
   if not instruction.ends and self.instructions[at + 1] then table.insert(after, at + 1) end
   return after
end

-- The most instructions of a kind on a way from `start` back to itself that has four wide loads, and no instruction of
-- the kind `avoided`, unless a predicate passes over it. Negative if there is no such way.
local function costliest_round(self, kind, avoided, start, positions)
   local known = {}
   local function from(at, loads)
      if at == start and loads > 0 then return loads == 4 and 0 or -math.huge end
      local instruction, key = self.instructions[at], 5 * at + loads
      if known[key] then return known[key] end
      known[key] = -math.huge
      loads = loads + (self:is(instruction, 16) and 1 or 0)
      local is_avoided = avoided and self:is(instruction, avoided)
      if loads > 4 or (is_avoided and not instruction.predicated) then return -math.huge end
      local most = -math.huge
      for _, after in ipairs(successors(self, at, positions)) do most = math.max(most, from(after, loads)) end
      known[key] = most + (self:is(instruction, kind) and not is_avoided and 1 or 0)
      return known[key]
   end
   return from(start, 0)
end

-- The same over all the loops that load whole batches.
function Listing:most_in_a_loop(kind, avoided)
   local positions, most = {}, -1
   for at, instruction in ipairs(self.instructions) do positions[instruction.address] = at end
   for at, instruction in ipairs(self.instructions) do
      if self:is(instruction, 16) then most = math.max(most, costliest_round(self, kind, avoided, at, positions)) end
   end
   assert(most > 0, "no loop has a batch of four wide loads and such an instruction")
   return most
end

return Listing
