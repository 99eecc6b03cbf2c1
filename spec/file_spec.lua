-- What dew.load and dew.save do whatever the format.
local common = require "spec.support.common"
local dew = require "dew"
local needing = require "spec.support.needing"
local process = require "spec.support.process"

local fails, refused = common.fails, common.refused

describe("a file", function()
   local scratch = require "spec.support.scratch" ()
   local function shell(command) return process.shell("cd %s && " .. command, scratch.folder) end
   local picture = dew.array { { 0, 1 } }

   before_each(function() shell("find . -mindepth 1 -delete") end)

   it("that cannot be had gives nil and a message", function()
      shell("mkdir folder.npy && mkfifo pipe.npy && ln -s loop.npy loop.npy")
      refused("'" .. scratch.path("none.npy") .. "': No such file", dew.load(scratch.path("none.npy")))
      refused("No such file", dew.save(scratch.path("none/a.npy"), picture))
      refused("only a .png", dew.save(scratch.path("a.npy"), picture, { depth = 16 }))
      for name, reason in pairs {
         ["folder.npy"] = "Is a directory", ["pipe.npy"] = "not a regular file", ["loop.npy"] = "symbolic links",
         ["a.gif"] = ".npy or .png", npy = ".npy or .png", [("n"):rep(5000) .. ".npy"] = "too long",
      } do
         refused(reason, dew.load(scratch.path(name)))
         refused(reason, dew.save(scratch.path(name), picture))
      end
      assert.equal("folder.npy\nloop.npy\npipe.npy", shell("ls -A"))
   end)

   it("is not asked for with the wrong arguments", function()
      local path, freed = scratch.path("a.png"), dew.zeros(1)
      freed:free()
      fails(function() dew.save(picture, path) end, "file_spec.lua", "the path must be a string")
      fails(function() dew.save(path, { 1 }) end, "must be an array")
      fails(function() dew.save(path, freed) end, "freed")
      fails(function() dew.save(path, picture, { depth = 4 }) end, "8 or 16")
      fails(function() dew.load(path .. "\0") end, "zero byte")
      fails(function() dew.load(path, { typ = "f32" }) end, "unknown option 'typ'")
   end)

   needing("png", it)("stays whole when a save passes the process's limit on a file's size", function()
      for _, name in ipairs { "kept.npy", "kept.png" } do
         assert(dew.save(scratch.path(name), picture))
         local before = scratch.read(name)
         assert.matches("^nil\t.*File too large$", process.shell("ulimit -f 16; lua5.4 -e %s", ([[
            local dew = require "dew"
            print(dew.save(%q, dew.map("random(1)", nil, { shape = { 300, 300 }, device = "cpu" })))
         ]]):format(scratch.path(name))))
         assert.equal(before, scratch.read(name))
      end
      assert.equal("kept.npy\nkept.png", shell("ls -A"))
   end)

   it("keeps its permissions and the links to it when it is replaced", function()
      shell("mkdir data && touch data/old.npy plain && chmod 604 data/old.npy")
      shell("ln -s data/old.npy old.npy && ln -s new.npy data/link.npy")
      for _, name in ipairs { "old.npy", "data/link.npy" } do assert(dew.save(scratch.path(name), picture)) end
      assert.equal("604\n" .. shell("stat -c %%a plain"), shell("stat -c %%a data/old.npy data/new.npy"))
      assert.equal("data/old.npy\nnew.npy", shell("readlink old.npy data/link.npy"))
      assert.same({ { 0, 1 } }, dew.load(scratch.path("data/old.npy")):totable())
   end)

   it("is loaded within the memory limit, collecting garbage if need be", function()
      finally(function() dew.config { memory_limit = false } end)
      assert(dew.save(scratch.path("a.npy"), dew.zeros(1000)))
      collectgarbage()
      dew.config { memory_limit = dew.stats().bytes + 5000 }
      for _ = 1, 3 do assert.equal(1000, #dew.load(scratch.path("a.npy"))) end
      refused("memory_limit", dew.load(scratch.path("a.npy"), "f64"))
   end)
end)
