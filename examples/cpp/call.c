#include <stdio.h>

double f(double x);

int main(void) { printf("f(10) = %g\n", f(10)); }
