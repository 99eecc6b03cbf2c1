-- The price of a European call by Monte Carlo, and its greeks as derivatives along each path, beside those of the
-- Black-Scholes formula. Usage: options.lua [PATHS [STEPS]]
local dew = require "dew"

local paths, steps = tonumber(arg[1] or 1e6), tonumber(arg[2] or 12)
local market = { spot = 100, strike = 105, rate = 0.05, volatility = 0.2, years = 1, steps = steps, seed = 1 }

local payoff = dew.parse [[
   let dt = years / steps;
   let last = for i = 1, steps with s = spot do
      s * exp((rate - volatility^2 / 2) * dt + volatility * sqrt(dt) * normal(seed, i));
   exp(-rate * years) * max(last - strike, 0)
]]

dew.define("cdf", { "x" }, "erfc(-x / sqrt(2)) / 2")
local formula = dew.parse [[
   let spread = volatility * sqrt(years);
   let d = (log(spot / strike) + rate * years) / spread + spread / 2;
   spot * cdf(d) - strike * exp(-rate * years) * cdf(d - spread)
]]

---@param name string
---@param of fun(price: dew.Expr): dew.Expr
local function report(name, of)
   local mean, variance = dew.reduce({ "mean", "variance" }, of(payoff), market, { shape = paths })
   print(("%-5s %8.4f +- %.4f, exactly %8.4f"):format(name, mean, (variance / paths) ^ 0.5, of(formula):eval(market)))
end

report("price", function(price) return price end)
report("delta", function(price) return price:diff("spot") end)
report("vega", function(price) return price:diff("volatility") end)
report("rho", function(price) return price:diff("rate") end)
report("theta", function(price) return -price:diff("years") end)
