/*
 * old_kernel COMMAND...: a stand-in for Linux 3.10. It runs the command with every later system call refused, and with
 * no NETLINK_SOCK_DIAG, as under gVisor. It cannot show how the remaining calls behaved on that kernel.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define REFUSE(error) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))

int main(int count, char **words) {
  struct sock_filter filter[] = {
      LOAD(nr),
      /* The last call that Linux 3.10 has. */
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, SYS_finit_module, 0, 1),
      REFUSE(ENOSYS),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 5),
      LOAD(args[0]),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_NETLINK, 0, 3),
      LOAD(args[2]),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NETLINK_SOCK_DIAG, 0, 1),
      REFUSE(EPROTONOSUPPORT),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  if (count < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) < 0) {
    perror("old_kernel");
    return 1;
  }
  if (syscall(SYS_pidfd_open, getpid(), 0) >= 0 || socket(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG) >= 0) {
    fputs("old_kernel: the filter refuses nothing\n", stderr);
    return 1;
  }
  execvp(words[1], words + 1);
  perror(words[1]);
  return 1;
}
