#include <stdio.h>

double f(double x, double y);

int main(void) { printf("f(5, 3) = %g\n", f(5, 3)); }
