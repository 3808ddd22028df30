// Runs each of many programs in a process of its own, and prints one line for each.
// Its arguments are the milliseconds that a program may take, and then the programs' names.

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words) {
  long limit = atol(words[1]);
  for (int i = 2; i < count; i++) {
    int (*program)(void) = dlsym(RTLD_DEFAULT, words[i]), status;
    dprintf(STDOUT_FILENO, "%s: ", words[i]);
    if (fork() == 0) {
      setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {limit / 1000, limit % 1000 * 1000}}, NULL);
      exit(program());
    }
    wait(&status);
    if (WIFSIGNALED(status))
      dprintf(STDOUT_FILENO, "%s\n", strsignal(WTERMSIG(status)));
  }
}
