-- Replays the fuzzers' first inputs, and each of their beginnings, through the fuzzers' own checks.
local needing = require "spec.support.needing"
local process = require "spec.support.process"
local readers = require "spec.fuzz.readers"

describe("the fuzzers' corpus", function()
   local scratch = require "spec.support.scratch" ()

   lazy_setup(function()
      process.shell("cd %s && mkdir expression npy npz csv jpeg porting", scratch.folder)
      assert(loadfile("spec/fuzz/seeds.lua"))(scratch.folder)
   end)

   for name, library in pairs { expression = "", npy = "", npz = "zip", csv = "", jpeg = "jpeg", porting = "" } do
      needing(library, it)("is read or refused at every length: " .. name, function()
         local count = 0
         for file in process.shell("ls %s", scratch.path(name)):gmatch("[^\n]+") do
            local bytes = scratch.read(name .. "/" .. file)
            for length = 0, #bytes do readers[name](bytes:sub(1, length), scratch.folder) end
            count = count + 1
         end
         assert.is_true(count >= 2)
      end)
   end
end)
