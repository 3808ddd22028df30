// Runs `work.lua`, which is built into the program.

#include <stdio.h>

#include "lauxlib.h"
#include "lualib.h"

static const char script[] = {
#embed "work.lua"
    , 0};

int main(void) {
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  int failed = luaL_dostring(state, script);
  if (failed)
    fprintf(stderr, "%s\n", lua_tostring(state, -1));
  lua_close(state);
  return failed;
}
