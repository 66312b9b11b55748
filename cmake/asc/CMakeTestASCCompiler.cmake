# CMake's last step for a language. npusim-cc needs no trial.
set(CMAKE_ASC_COMPILER_WORKS TRUE)
