-- Visits each part of Lua. What it prints depends on no address and on no hash order.

local function digest(text)
  local hash = 0xcbf29ce484222325
  for i = 1, #text do hash = (hash ~ text:byte(i)) * 0x100000001b3 end
  return ("%016x"):format(hash)
end

-- Every operator, on every pair of awkward numbers, at run time and folded by the compiler.
local numbers = {"0", "1", "-1", "7", "-13", "63", "64", "0x7fffffffffffffff", "0x8000000000000000",
                 "0.5", "-0.0", "-2.75", "3.0", "1e308", "2^53", "2^63", "1/0", "'12'"}
for operator in ("+ - * / // % ^ & | ~ << >> < <= == .."):gmatch("%S+") do
  local apply, results = load("local a, b = ... return a " .. operator .. " b"), {}
  for _, a in ipairs(numbers) do
    local left = load("return " .. a)()
    for _, b in ipairs(numbers) do
      local immediate = load(("local a = ... return a %s (%s)"):format(operator, b))
      local folded = load(("return (%s) %s (%s)"):format(a, operator, b))
      for _, call in ipairs {apply, immediate, folded} do
        local _, value = pcall(call, left, load("return " .. b)())
        results[#results + 1] = value ~= value and "nan" or tostring(value)
      end
    end
  end
  print(operator, digest(table.concat(results, " ")))
end

math.randomseed(42)
for name in ("abs ceil floor sqrt sin cos tan exp log atan modf tointeger"):gmatch("%S+") do
  print(name, math[name](2.5), math[name](1e15), math[name](3))
end
print(math.fmod(-7, 3), math.ult(1, -1), math.max(1, 2.5, -3), math.random(), math.random(1000))
for i = 10, 1, -4.5 do io.write(i, " ") end
for i = math.maxinteger - 2, math.maxinteger do io.write(i, " ") end
print(tonumber("0x1p-3"), tonumber("zz", 36), tonumber(" 1e2 "), tonumber("1e"))

-- Strings.
print(("%5d|%-8s|%+.3f|%g|%a|%q|%x|%c"):format(42, "left", math.pi, 1e-7, 0.75, "a\n\0b", -1, 65))
local prose = ("the (quick (brown)) fox, 1234 jumps; over_the lazy dog. "):rep(40)
print(digest(prose:gsub("%f[%w]%w+", string.upper)), prose:find("%b()"), prose:match("(%d+)()%s(.-);"))
print(digest(prose:reverse():gsub("(%a)(%a)", "%2%1")), prose:sub(-9, -3), prose:find("dog. t", 60, true))
local packed = string.pack("<i3>I7dfz!4s2j", -5, 1 << 50, 1.5, -0.25, "zero", "sized", -9)
print(digest(packed), string.unpack("<i3>I7dfz!4s2j", packed))
local wide = utf8.char(72, 228, 8364, 128512)
print(utf8.len(wide), utf8.offset(wide, 3), utf8.codepoint(wide, 1, -1))

-- Tables.
local list, set = {}, {}
for i = 1, 5000 do list[i] = math.random(1 << 20) end
table.sort(list, function(a, b) return a > b end)
for i, n in ipairs(list) do set[i % 3 == 0 and "k" .. n or n + i % 2 / 2] = i end
for _ = 1, 100 do table.insert(list, 7, table.remove(list)) end
table.move(list, 1, 500, 250)
local total = 0
for key, i in pairs(set) do total, set[key] = total + i, nil end
print(digest(table.concat(list, ",")), total, next(set), select("#", table.unpack(list, 1, 200)))

-- Closures, metamethods, errors and coroutines.
local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
local function count_down(n, ...) if n == 0 then return ... end return count_down(n - 1, n, ...) end
print(fibonacci(22), count_down(6))
local Pair = {}
Pair.__index = function(_, key) return key .. "?" end
Pair.__add = function(a, b) return setmetatable({a[1] + b[1], a[2] + b[2]}, Pair) end
Pair.__lt = function(a, b) return a[1] < b[1] end
Pair.__call = function(self, i) return self[i] end
Pair.__tostring = function(self) return "(" .. self[1] .. ", " .. self[2] .. ")" end
Pair.__close = function(self, reason) print("closing", self, reason) end
local pair = setmetatable({1, 2.5}, Pair)
print(pair + pair, pair < pair + pair, pair(2), pair.name)
print(pcall(function() local held <close> = pair; error("thrown", 0) end))
print(pcall(function() local t = {} return t.missing.field end))
print(load("x = = 1"))
print(pcall(string.rep))
print((pcall(function() local function deep() return 1 + deep() end return deep() end)))
local function permute(items, n)
  if n == 1 then return coroutine.yield(table.concat(items)) end
  for i = 1, n do
    items[i], items[n] = items[n], items[i]
    assert(pcall(permute, items, n - 1))
    items[i], items[n] = items[n], items[i]
  end
end
local orders = {}
for order in coroutine.wrap(function() permute({1, 2, 3, 4, 5, 6}, 6) end) do orders[#orders + 1] = order end
print(#orders, digest(table.concat(orders)))

-- Both collectors.
local function tree(depth) return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)} end
local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end
for _, mode in ipairs {"generational", "incremental"} do
  collectgarbage(mode)
  local kept, weak, finalized, nodes = tree(9), setmetatable({}, {__mode = "k"}), 0, 0
  for i = 1, 60 do
    weak[setmetatable({}, {__gc = function() finalized = finalized + 1 end})] = i
    nodes = nodes + size(tree(7))
  end
  collectgarbage()
  collectgarbage()
  print(mode, size(kept), nodes, finalized, next(weak))
end

-- Bytecode, hooks and files.
local dumped = string.dump(digest, true)
print(digest(dumped), load(dumped, "dumped", "b")("again"))
local lines = 0
debug.sethook(function() lines = lines + 1 end, "l")
fibonacci(8)
debug.sethook()
print(lines, debug.getinfo(permute, "u").nparams, debug.getlocal(permute, 1))
local file = io.tmpfile()
file:write(12.5, " 0x10\nline\n", prose):seek("set")
print(file:read("n", "n", "L", "l", 9))
print(os.date("!%Y-%m-%d %H:%M", 1e9))
