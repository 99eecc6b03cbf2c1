-- The script of particles.c, which gives it `dew`. Change it while that runs.
-- luacheck: read globals dew

local advance = dew.kernel([[
   let falling = v + vec3(0, -gravity, 0) * dt;
   let moved = p + falling * dt;
   if moved.y < 0 then (moved * vec3(1, -1, 1), falling * vec3(1, -bounce, 1)) else (moved, falling)
]], { "p", "v", "dt", "gravity", "bounce" })

---@param positions dew.Array
---@param velocities dew.Array
---@param dt number
return function(positions, velocities, dt)
   advance:into({ positions, velocities }, positions, velocities, dt, 9.81, 0.8)
end
