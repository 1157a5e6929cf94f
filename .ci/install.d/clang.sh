# A second C compiler, to show that kernels stay exact with it.
debian clang
