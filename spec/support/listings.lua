-- A kernel's machine code, from a vendor's real compiler and its disassembler.
local compilers = require "spec.support.compilers"
local dew = require "dew"

local Listing = {}
Listing.__index = Listing

-- The patterns of each kind of instruction.
local KINDS = {
   cuda = {
      [16] = "^LDG%.E%.128", [4] = "^LDG%.E ", wide_store = "^STG%.E%.128", f64 = "^D[AFMS][DMUE]%u",
      shared_atomic = "^ATOMS%.[AM][DAI]%u ", compare_and_swap = "^ATOMS%.CAS", generic_atomic = "^ATOM%.",
      branch = "^BRA",
   },
   hip = {
      [16] = "^global_load_dwordx4", [4] = "^global_load_dword ", wide_store = "^global_store_dwordx4",
      f64 = "^v_[afm][dmu][dal]c?_f64", shared_atomic = "^ds_[am][da][dx]_.*u32", compare_and_swap = "^ds_cmpst",
      generic_atomic = "^flat_atomic", branch = "^s_c?branch",
   },
}

local function read_cuda(object)
   compilers.require_program("cuobjdump")
   local output, instructions = compilers.run("cuobjdump -sass -res-usage FILE", object), {}
   for address, text in output:gmatch("/%*(%x+)%*/ +([^\n;]*);") do
      text = text:gsub("^@%S+ ", "")
      local target = text:match("^BRA .*0x(%x+)")
      target = target and tonumber(target, 16)
      table.insert(instructions, { address = tonumber(address, 16), text = text, target = target })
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

local function tally(self, kind, from, to)
   local count = 0
   for _, instruction in ipairs(self.instructions) do
      local is_within = instruction.address >= from and instruction.address <= to
      if is_within and self:is(instruction, kind) then count = count + 1 end
   end
   return count
end

-- The most instructions of a kind in a loop that loads whole batches: the shortest round four wide loads.
function Listing:most_in_a_loop(kind)
   local loops = {}
   for _, branch in ipairs(self.instructions) do
      if branch.target and tally(self, 16, branch.target, branch.address) == 4 then
         local loads_before = tally(self, 16, 0, branch.target - 1)
         local count = tally(self, kind, branch.target, branch.address)
         loops[loads_before] = math.min(loops[loads_before] or count, count)
      end
   end
   local most = assert(select(2, next(loops)), "no loop has a batch of four wide loads")
   for _, count in pairs(loops) do most = math.max(most, count) end
   assert(most > 0, "no such instruction was recognised")
   return most
end

return Listing
