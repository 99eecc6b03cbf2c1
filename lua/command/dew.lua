#!/usr/bin/env lua5.4
os.exit(require("dew").command(arg, _G))
