/* Keeps the caller's variables, which are for the ranks, apart from those of the JVM. Each list ends with NULL. */
#pragma once

int count_strings(char **strings);

/* The variables that the caller gave the command, exactly and in order. */
char **caller_variables(void);

/* Executes this program again if LD_PRELOAD or LD_LIBRARY_PATH is set: the dynamic linker has read them already. */
void restart_without_loader_variables(const char *program, char **words, char **variables);

/* Gives this process the caller's variables, changed as the JVM needs. Helpers such as eu-stack inherit the result. */
void set_jvm_variables(char **variables);
