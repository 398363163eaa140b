/* Unix and IPv4 stream sockets. Java holds an IPv4 endpoint as a long: the address, then 16 bits of port. */
#include <netinet/in.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>

#include "jni_support.h"

#define FLAGS (SOCK_CLOEXEC | SOCK_NONBLOCK)

static struct sockaddr_in inet_address(jlong endpoint) {
  return (struct sockaddr_in){
      .sin_family = AF_INET, .sin_port = htons((uint16_t)endpoint), .sin_addr.s_addr = htonl((uint32_t)(endpoint >> 16))};
}

static jint bind_or_connect(jint fd, jboolean listening, const void *address, socklen_t size) {
  return result_of(listening ? bind(fd, address, size) : connect(fd, address, size));
}

LIBC(jint, socket, jint family) { return result_of(socket(family, SOCK_STREAM | FLAGS, 0)); }

LIBC(jint, socketpair, jintArray ends) {
  int fds[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) < 0) return -errno;
  PUT_INTS(ends, fds[0], fds[1]);
  return 0;
}

LIBC(jint, attachInet, jint fd, jboolean listening, jlong endpoint) {
  struct sockaddr_in address = inet_address(endpoint);
  return bind_or_connect(fd, listening, &address, sizeof address);
}

LIBC(jint, attachUnix, jint fd, jboolean listening, jbyteArray path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  jsize length = (*env)->GetArrayLength(env, path);
  if (length >= (jsize)sizeof address.sun_path) return -ENAMETOOLONG;
  (*env)->GetByteArrayRegion(env, path, 0, length, (jbyte *)address.sun_path);
  return bind_or_connect(fd, listening, &address, sizeof address);
}

LIBC(jint, listen, jint fd, jint backlog) { return result_of(listen(fd, backlog)); }
LIBC(jint, accept, jint fd) { return RETRIED(accept4(fd, NULL, NULL, FLAGS)); }

LIBC(jlong, endpoint, jint fd, jboolean peer) {
  struct sockaddr_in address = {0};
  socklen_t size = sizeof address;
  if ((peer ? getpeername(fd, (void *)&address, &size) : getsockname(fd, (void *)&address, &size)) < 0) return 0;
  return (jlong)ntohl(address.sin_addr.s_addr) << 16 | ntohs(address.sin_port);
}

LIBC(jint, setsockopt, jint fd, jint level, jint name, jint value) {
  return result_of(setsockopt(fd, level, name, &value, sizeof value));
}

LIBC(jint, socketError, jint fd) {
  int error;
  return getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) < 0 ? -errno : -error;
}

LIBC(jlong, peerUid, jint fd) {
  struct ucred peer;
  return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ? -errno : (jlong)peer.uid;
}

LIBC(jint, sockDiagOpen) { return result_of(socket(AF_NETLINK, SOCK_DGRAM | FLAGS, NETLINK_SOCK_DIAG)); }

LIBC(jint, sockDiag, jint netlink, jlong local, jlong remote, jlongArray fields) {
  struct sockaddr_in source = inet_address(local), destination = inet_address(remote);
  struct {
    struct nlmsghdr header;
    struct inet_diag_req_v2 body;
  } request = {
      .header = {.nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
      .body = {.sdiag_family = AF_INET,
               .sdiag_protocol = IPPROTO_TCP,
               .idiag_states = ~0U,
               .id = {.idiag_sport = source.sin_port,
                      .idiag_dport = destination.sin_port,
                      .idiag_src = {source.sin_addr.s_addr},
                      .idiag_dst = {destination.sin_addr.s_addr},
                      .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  /* The attributes that follow the message are cut off. */
  struct {
    struct nlmsghdr header;
    struct inet_diag_msg body;
  } reply;
  if (write(netlink, &request, sizeof request) < 0 || read(netlink, &reply, sizeof reply) < 0) return -errno;
  if (reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return -ENOENT;
  PUT_LONGS(fields, reply.body.idiag_state, reply.body.idiag_uid, reply.body.idiag_inode);
  return 0;
}
