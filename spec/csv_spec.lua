-- Tables, as people and spreadsheets save them.
local common = require "spec.support.common"
local dew = require "dew"
local hosted = require "spec.support.hosted"
local needing = require "spec.support.needing"
local python = require "spec.support.python"

local fails, refused = common.fails, common.refused

-- As Lua lists, with "nan" for NaN, which equals nothing.
local function plain(columns)
   local lists = {}
   for i, column in ipairs(columns) do
      lists[i] = type(column) == "table" and column or column:totable()
      for at, value in ipairs(lists[i]) do lists[i][at] = value ~= value and "nan" or value end
   end
   return lists
end

local function utf16(text, order)
   local units = {}
   for _, code in utf8.codes("\u{FEFF}" .. text) do table.insert(units, (order .. "I2"):pack(code)) end
   return table.concat(units)
end

describe("a table", function()
   local scratch = require "spec.support.scratch" ()
   local function load(text, options, name) return dew.load(scratch.write(name or "t.csv", text), options) end

   local function gives(names, columns, text, options, name)
      local loaded, facts = load(text, options, name)
      assert(loaded, facts)
      assert.same({ names = names, columns = columns }, { names = facts.names, columns = plain(loaded) }, text)
   end

   local NAMES, COLUMNS = { "city", "price", "n" }, { { "Köln", "Ulm" }, { 1234.5, -0.25 }, { 3, "nan" } }
   local CLEAN = "city,price,n\nKöln,1234.5,3\nUlm,-0.25,\n"

   common.on_each_device("that is loaded", function(device)
      it("has f64 arrays and lists of strings, by position and by name", function()
         local t, facts = assert(load(CLEAN))
         assert.same({ NAMES, COLUMNS }, { facts.names, plain(t) })
         assert.same({ "f64", { 2 }, device }, { t.price.type, t.price.shape, t.price.device.name })
         assert.is_true(rawequal(t.city, t[1]) and rawequal(t.n, t[3]))
      end)

      it("takes another type, if its numbers fit", function()
         assert.equal("f32", assert(load(CLEAN, "f32")).price.type)
         assert.same({ 1, 2 }, assert(load("a\n1\n2", { type = "u8" })).a:totable())
         refused("1234.5, which is not a whole number that fits i32, in column 2 of line 2", load(CLEAN, "i32"))
         refused("not as vec2", load(CLEAN, "vec2"))
      end)
   end)

   for form, text in pairs {
      ["CRLF"] = CLEAN:gsub("\n", "\r\n"),
      ["CR"] = CLEAN:gsub("\n", "\r"),
      ["no last line end"] = CLEAN:sub(1, -2),
      ["a byte-order mark"] = "\u{FEFF}" .. CLEAN,
      ["Excel's Unicode text"] = utf16(CLEAN:gsub(",", "\t"):gsub("\n", "\r\n"), "<"),
      ["big-endian UTF-16"] = utf16(CLEAN, ">"),
      ["semicolons"] = CLEAN:gsub(",", ";"),
      ["decimal commas"] = CLEAN:gsub(",", ";"):gsub("%.", ","),
      ["quoted decimal commas"] = 'city,price,n\nKöln,"1234,5",3\nUlm,"-0,25",\n',
      ["grouped thousands"] = CLEAN:gsub("1234.5", '"1,234.50"'),
      ["German thousands"] = "city;price;n\nKöln;1.234,5;3\nUlm;-0,25;\n",
      ["French thousands"] = "city;price;n\nKöln;1\u{202F}234,5;3\nUlm;\u{2212}0,25;\n",
      ["a debt in brackets"] = CLEAN:gsub("%-0.25", "(0.25)"),
      ["a minus after the number"] = CLEAN:gsub("%-0.25", "0.25-"),
      ["a line that names the separator"] = "sep=|\n" .. CLEAN:gsub(",", "|"),
      ["quotes everywhere"] = '"city","price","n"\n"Köln","1234.5","3"\n"","",""\n"Ulm","-0.25",""\n',
      ["spaces"] = 'city, price, n \n "Köln" , 1234.5, 3\n  \nUlm, -.25, \n',
      ["blank rows"] = "\n\n" .. CLEAN:gsub("\n", "\n\n,,\n"),
      ["a separator after each row"] = CLEAN:gsub("\n", ",\n"),
      ["a separator after the data only"] = "city,price,n\nKöln,1234.5,3,\nUlm,-0.25,,\n",
      ["an empty first column"] = ",,,\n,city,price,n\n,Köln,1234.5,3\n,Ulm,-0.25,\n",
      ["a title"] = "Prices\n" .. CLEAN,
      ["a padded title"] = "Prices,,\n,,\n" .. CLEAN,
      ["a title with a comma"] = "Prices, 2024\n" .. CLEAN,
      ["notes"] = "Exported,today,\nBy,me,\n,,\n" .. CLEAN,
      ["comments"] = "# one, two, three\n# four\n" .. CLEAN,
      ["NA and exponents"] = "city,price,n\nKöln,1.2345E+03,+3\nUlm,-25e-2,NA\n",
   } do
      it("is the same with " .. form, function() gives(NAMES, COLUMNS, text) end)
   end

   it("keeps its title", function() assert.equal("Prices", select(2, load("Prices,,\n,,\n" .. CLEAN)).title) end)

   it("has quotes, separators and line ends inside quoted cells", function()
      gives({ "a\nb", "c" }, { { 'say "x", y', '5" pipe' }, { " 1;\r\n2", "" } },
         '"a\nb",c\n"say ""x"", y"," 1;\r\n2"\n5" pipe,\n')
   end)

   it("may have no header, one column, or no rows", function()
      gives(nil, { { 1, 3 }, { 2, 4 } }, "# made by hand\n1,2\n3,4")
      gives(nil, { { 1, 3 }, { 2, 4000 } }, "Title,\n,\n1,2\n3,4\u{A0}000")
      gives(nil, { { 1, 2 }, { "nan", 3 } }, "1,\n\n2,3")
      gives(nil, { { "2024-01-01", "2024-01-02" }, { 5, 6 } }, "2024-01-01,5\n2024-01-02,6")
      gives(nil, { { 1.5, 3 }, { 2.5, 4.5 } }, "1,5;2,5\n3;4,5")
      gives(nil, { { 1, 3 }, { 2, 4 } }, " 1  2 \n3 4", { separator = " " })
      gives({ "x" }, { { 1, "nan", 2 } }, 'Title\n\nx\n1\n""\n2')
      gives({ "x" }, { { 1.5, 2 } }, "x\n1,5\n2", nil, "t.tsv")
      gives({ "note" }, { { "a", "b;c" } }, "note\na\nb;c")
      gives({ "a", "b" }, { {}, {} }, "a,b\n")
      gives({ "a", "b" }, { { "c" }, { "d" } }, "a,b\nc,d")
      gives({ "", "v" }, { { "a" }, { 1 } }, ",v\na,1")
   end)

   it("keeps as text what a number would lose", function()
      for _, cell in ipairs { "007", "9007199254740993", "+14155550123", "12E345", "12 kg", "1.2.3", "(2)", "'90" } do
         gives({ "id" }, { { "1", cell, "NA" } }, "id\n1\n" .. cell .. "\nNA")
      end
      gives({ "id", "x" }, { { "18014398509481984", "1" }, { 2 ^ 54, 0.5 } },
         "id,x\n18014398509481984,18014398509481984\n1,0.5")
      gives({ "n" }, { { 2 ^ 53, 0, -math.huge, "nan" } }, "n\n9007199254740992\n0\n-Inf\nnan")
      gives({ "a", "b" }, { { "1.10" }, { "NA" } }, "a,b\n1.10,NA", { text = { "a", 2 } })
      refused("no column 'c'", load("a,b\n1,2", { text = { "c" } }))
   end)

   it("keeps columns whose names are repeated or empty", function()
      gives({ "a", "", "a" }, { { 1 }, { 2 }, { 3 } }, "a,,a\n1,2,3")
      assert.equal(1, load("a,,a\n1,2,3").a[1])
      gives({ "a", "" }, { { 1 }, { 2 } }, "a,\n1,2")
   end)

   it("takes a doubtful mark to be decimal where the rest of the file says so", function()
      gives({ "a", "b" }, { { 1.234 }, { 2 } }, "a,b\n1.234,2")
      gives({ "a", "b" }, { { 1.234 }, { 2.5 } }, "a;b\n1,234;2,5")
      gives({ "a", "b" }, { { 1.234 }, { 2.5 } }, "a;b\n1.234;2.5")
   end)

   -- The text, what the message says, the option that it offers, and the first column under that option.
   for _, case in ipairs {
      { 'a,b\n5,1\n"1,234",2.5', "line 3 has '1,234' in column 1", 'decimal = "."', { 5, 1234 } },
      { "a;b\n1,234;2", "line 2 has '1,234'", 'decimal = ","', { 1.234 } },
      { "a;b\n1.234;2,5", "line 2 has '1.234'", 'decimal = ","', { 1234 } },
      { "a;b\n1.234;2", "line 2 has '1.234'", 'decimal = "."', { 1.234 } },
      { "a,b\n192.168.100.200,2", "line 2 has '192.168.100.200'", "text = {1}", { "192.168.100.200" } },
      { "a;b\n1.5;1\n2,5;2", "'1.5' on line 2 with '2,5' on line 3", "text = {1}", { "1.5", "2,5" } },
      { 'a,b\n1,"x\ny"\n2,z\n3\n4,z', "line 5 has 1 cell, but line 2 has 2: '3'", "skip = {5}", { 1, 2, 4 } },
      { "a,b\n1,2\n3,4\n1,234,5", "line 4 has 3 cells", "skip = {4}", { 1, 3 } },
      { "x\n1,5\n2,5", "line 2 has 2 cells, but line 1 has 1", 'separator = ";"', { 1.5, 2.5 } },
      { "a,b\nm,s\n1,2", "line 2 looks like a second header: 'm,s'", "skip = {2}", { 1 } },
      { "land,2020,2021\nPeru,1,2", "line 1 may be a header or data", "header = true", { "Peru" } },
      { "Al,1990\nBo,1985", "line 1 may be a header or data", "header = false", { "Al", "Bo" } },
      { "#DIV/0!,2.5\n3,4", "line 1 may be a header or data: '#DIV/0!,2.5'", "header = false", { "#DIV/0!", "3" } },
      { "a,b;c\nd,e;f", "line 2 can be split in two ways: 'd,e;f'", 'separator = ";"', { "d,e" } },
      { 'a,b\n1,2\n3,"x\n4,5', "line 3 opens a quote that is never closed", "skip = {3}", { 1, 4 } },
      { 'a,b\n1,2\n3,"x" y\n', "line 3 has a quoted cell that goes on", "skip = {3}", { 1 } },
   } do
      local text, said, option, column = table.unpack(case)
      it(("is refused with a fix where %s"):format(said), function()
         refused(said, load(text))
         refused(option, load(text))
         assert.same(column, plain(assert(load(text, _G.load("return {" .. option .. "}")())))[1])
      end)
   end

   it("is refused if it is no text, or too wide", function()
      refused("line 2 has a zero byte", load("a\nb\0"))
      refused("UTF-16 is damaged", load("\255\254a\0\0\216"))
      refused("no rows", load("\n,,\n"))
      refused("separator = \",\"", load("a,b\n1,2", nil, "t.tsv"))
      refused("limit of 100000 columns", load(("1,"):rep(100000)))
   end)

   it("is not asked for with the wrong options", function()
      for said, options in pairs {
         ["unknown option 'shape'"] = { shape = 2 }, ["separator must be"] = { separator = "ab" },
         ["decimal must be"] = { decimal = ";" }, ["header must be"] = { header = 1 },
         ["skip must be 0 or more"] = { skip = -1 }, ["but has the number 0"] = { skip = { 0 } },
         ["text must be"] = { text = "a" }, ["limit of 1000"] = { skip = { ("x"):rep(1001):byte(1, -1) } },
      } do
         fails(function() load(CLEAN, options) end, said)
      end
   end)

   needing("numpy", it)("has the numbers that NumPy reads, and NumPy reads those that it saves", function()
      python.run(scratch.folder, [[
         random = np.random.default_rng(1)
         x = random.normal(size=(3000, 6)) * 10.0 ** random.integers(-300, 300, (3000, 6))
         x[:, 2:] = random.normal(size=(3000, 4)) * 10.0 ** random.integers(-9, 9, (3000, 4))
         x[:3, 0] = 5e-324, 1.7976931348623157e308, -0.0
         np.savetxt("x.csv", x, "%.18e,%.17g,%.17g,%.18e,%.6f,%.15g")
         with open("x.csv", "a") as ties:
            for n in range(2**53 + 1, 2**53 + 9): print("%d.0,%d.00,%d.001,%de27,%de-27,0e-30" % ((n,) * 5), file=ties)
         np.loadtxt("x.csv", delimiter=",").tofile("x.raw")
      ]])
      local matrix = dew.stack(assert(dew.load(scratch.path("x.csv"))), 2)
      assert.is_true(matrix:bytes() == scratch.read("x.raw"))
      assert(dew.save(scratch.path("x.tsv"), matrix))
      assert.equal("True", python.run(scratch.folder, [[
         print(np.loadtxt("x.tsv").tobytes() == open("x.raw", "rb").read())]]))
   end)

   it("keeps to a host's cap on memory, and its hook", function()
      local path = scratch.write("long.csv", "a,b\n" .. ("1,x\n"):rep(3e5))
      assert.matches("the host allows", hosted.load(path, 1 << 20))
      assert.matches("the host allows", hosted.load(path, 3 << 20))
      assert.equal("loaded", hosted.load(path, 6 << 20))
      assert.is_true(hosted.is_stopped(dew.load, path))
      assert.is_true(hosted.is_stopped(dew.save, path, dew.zeros(1e6)))
      assert.equal(1200004, #scratch.read("long.csv"))
   end)

   describe("that is saved", function()
      local function saved(value, options, name)
         assert(dew.save(scratch.path(name or "s.csv"), value, options))
         return scratch.read(name or "s.csv")
      end

      common.on_each_device("from arrays", function()
         it("has their rows", function()
            local m = dew.array { { 1, 2.5 }, { 0 / 0, -math.huge } }
            assert.equal("1,2.5\nNaN,-inf\n", saved(m))
            assert.equal("a\tb\n1\tNaN\n2.5\t-inf\n", saved(m:transpose(), { names = { "a", "b" } }, "s.tsv"))
            assert.equal("1,2,3\n", saved(dew.array({ { 1, 2, 3 } }, "vec3")))
            assert.equal("a,b\n1,9007199254740993\n",
               saved { b = dew.array({ (1 << 53) + 1 }, "i64"), a = dew.array { true } })
         end)
      end)

      it("takes its columns by name, and else by position", function()
         local t, facts = assert(load("y,x\n1,2"))
         assert.equal("y,x\n1,2\n", saved(t))
         assert.equal("p,q\n1,2\n", saved(t, { names = { "p", "q" } }))
         assert.equal("x\n2\n", saved(t, { names = { "x" } }))
         t.x = t.x * 2
         assert.equal("y,x\n1,4\n", saved(t, { names = facts.names }))
         fails(function() saved(t) end, "give the option 'names'")
         fails(function() saved(t, { names = { "z" } }) end, "no column 'z'")
         assert.equal("column1\na\n", saved { { "a" } })
      end)

      it("has no text that a spreadsheet would run", function()
         assert.equal("'=h\n'=1+2\n'+a\n'-b\n'@c\n\"'\t=d\"\n''=e\n'tis\n",
            saved({ { "=1+2", "+a", "-b", "@c", "\t=d", "'=e", "'tis" } }, { names = { "=h" } }))
      end)

      it("loads back the same, whatever its texts", function()
         local texts = { "", " ", "a", "1", "2020", "007", "1,234", "1.5", "NA", "'", "'1", "=x", "'=x", "-1", "#",
            "a;b", "a\tb", '"', "a\r\nb", "sep=;", "sep=", "\u{FEFF}", "\255\254", " a " }
         math.randomseed(1)
         local function some(count)
            local list = {}
            for i = 1, count do list[i] = texts[math.random(#texts)] end
            return list
         end
         for round = 1, 300 do
            local names, height, columns = some(math.random(3)), math.random(3), {}
            for i = 1, #names do
               local number = ({ 0 / 0, 1.234, 2020 })[math.random(3)]
               columns[i] = math.random(3) > 1 and some(height) or dew.full(height, number, "f64")
            end
            local name = round % 2 == 0 and "s.csv" or "s.tsv"
            gives(names, plain(columns), saved(columns, { names = names }, name), nil, name)
         end
      end)

      it("cannot be made of everything", function()
         local path, two = scratch.path("never.csv"), dew.zeros(2)
         refused("column 2 has 1 rows, but column 1 has 2", dew.save(path, { two, { "a" } }))
         refused("2 names for 1 columns", dew.save(path, two, { names = { "a", "b" } }))
         refused("{1, 1, 1}", dew.save(path, dew.zeros { 1, 1, 1 }))
         refused("of complex", dew.save(path, { dew.zeros(2, "complex") }))
         refused("needs a column", dew.save(path, {}))
         refused("no rows", dew.save(path, dew.zeros(0)))
         refused("only a .jpg", dew.save(path, two, { quality = 5 }))
         fails(function() dew.save(path, { { 1, 2 } }) end, "each cell of column 1", "must be a string")
         fails(function() dew.save(path, { { "a\0" } }) end, "zero byte")
         fails(function() dew.save(path, { two, 5 }) end, "column 2 must be an array or a list of strings")
         fails(function() dew.save(path, { two, [5] = two }) end, "a key")
         fails(function() dew.save(path, "text") end, "an array or a table of columns")
         assert.is_nil(io.open(path))
      end)
   end)
end)
