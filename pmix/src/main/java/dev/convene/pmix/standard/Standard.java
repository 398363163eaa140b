package dev.convene.pmix.standard;

/**
 * The keys and codes of PMIx that Convene uses, under the names that the PMIx Standard and
 * OpenPMIx's {@code pmix_common.h} give them. No other main code spells a key. The compiler copies
 * these constants to their users, so this class is never loaded.
 */
public final class Standard {
  /** What every key here starts with. */
  public static final String KEY_PREFIX = "pmix.";

  // Statuses.
  public static final int PMIX_SUCCESS = 0;
  public static final int PMIX_ERROR = -1;
  public static final int PMIX_ERR_NO_PERMISSIONS = -23;
  public static final int PMIX_ERR_TIMEOUT = -24;
  public static final int PMIX_ERR_UNREACH = -25;
  public static final int PMIX_ERR_BAD_PARAM = -27;
  public static final int PMIX_ERR_OUT_OF_RESOURCE = -29;
  public static final int PMIX_ERR_NOT_FOUND = -46;
  public static final int PMIX_ERR_NOT_SUPPORTED = -47;
  public static final int PMIX_ERR_DUPLICATE_KEY = -53;
  public static final int PMIX_ERR_LOST_CONNECTION = -61;
  public static final int PMIX_ERR_EXISTS_OUTSIDE_SCOPE = -62;
  public static final int PMIX_ERR_JOB_CANCELED = -180;
  public static final int PMIX_ERR_JOB_FAILED_TO_LAUNCH = -181;
  public static final int PMIX_ERR_JOB_KILLED_BY_CMD = -183;
  public static final int PMIX_ERR_JOB_NON_ZERO_TERM = -187;

  // Types of devices.
  public static final int PMIX_DEVTYPE_NETWORK = 4;
  public static final int PMIX_DEVTYPE_OPENFABRICS = 8;

  // Event codes.
  public static final int PMIX_DEBUGGER_RELEASE = -3;
  public static final int PMIX_PROCESS_SET_DEFINE = -55;
  public static final int PMIX_READY_FOR_DEBUG = -58;
  public static final int PMIX_EVENT_JOB_START = -191;
  public static final int PMIX_LAUNCH_COMPLETE = -174;
  public static final int PMIX_EVENT_JOB_END = -145;
  public static final int PMIX_ERR_PROC_TERM_WO_SYNC = -200;
  public static final int PMIX_ERR_PROC_ABORTED_BY_SIG = -402;

  // The states of a process.
  public static final int PMIX_PROC_STATE_UNDEF = 0;
  public static final int PMIX_PROC_STATE_LAUNCH_UNDERWAY = 2;
  public static final int PMIX_PROC_STATE_RUNNING = 5;
  public static final int PMIX_PROC_STATE_CONNECTED = 6;
  public static final int PMIX_PROC_STATE_TERMINATED = 20;

  // The flags of a directive, and the bits of a set of output channels.
  public static final int PMIX_INFO_REQD = 1;
  public static final int PMIX_INFO_QUALIFIER = 8;
  public static final int PMIX_FWD_STDOUT_CHANNEL = 2;
  public static final int PMIX_FWD_STDERR_CHANNEL = 4;

  // Keys that describe a job.
  public static final String PMIX_NSPACE = "pmix.nspace";
  public static final String PMIX_JOBID = "pmix.jobid";
  public static final String PMIX_JOB_SIZE = "pmix.job.size";
  public static final String PMIX_UNIV_SIZE = "pmix.univ.size";
  public static final String PMIX_MAX_PROCS = "pmix.max.size";
  public static final String PMIX_JOB_NUM_APPS = "pmix.job.napps";
  public static final String PMIX_NPROC_OFFSET = "pmix.offset";
  public static final String PMIX_ANL_MAP = "pmix.anlmap";
  public static final String PMIX_CMD_LINE = "pmix.cmd.line";
  public static final String PMIX_NUM_NODES = "pmix.num.nodes";
  public static final String PMIX_NODE_LIST = "pmix.nlist";
  public static final String PMIX_TMPDIR = "pmix.tmpdir";
  public static final String PMIX_NSDIR = "pmix.nsdir";
  public static final String PMIX_TDIR_RMCLEAN = "pmix.tdir.rmclean";
  public static final String PMIX_SPAWNED = "pmix.spawned";
  public static final String PMIX_PARENT_ID = "pmix.parent";
  public static final String PMIX_CREDENTIAL = "pmix.cred";

  // Keys that describe a host.
  public static final String PMIX_HOSTNAME = "pmix.hname";
  public static final String PMIX_NODEID = "pmix.nodeid";
  public static final String PMIX_NODE_SIZE = "pmix.node.size";
  public static final String PMIX_LOCAL_SIZE = "pmix.local.size";
  public static final String PMIX_LOCAL_PEERS = "pmix.lpeers";
  public static final String PMIX_LOCAL_PROCS = "pmix.lprocs";
  public static final String PMIX_HOSTNAME_ALIASES = "pmix.alias";
  public static final String PMIX_AVAIL_PHYS_MEMORY = "pmix.pmem";
  public static final String PMIX_SERVER_URI = "pmix.srvr.uri";
  public static final String PMIX_PROC_URI = "pmix.puri";
  public static final String PMIX_LOCALLDR = "pmix.lldr";
  public static final String PMIX_NODE_OVERSUBSCRIBED = "pmix.ndosub";

  /** OpenPMIx's key for a host's topology in hwloc 2's XML. The Standard has deprecated it. */
  public static final String PMIX_HWLOC_XML_V2 = "pmix.hwlocxml2";

  /** The older key for the same. */
  public static final String PMIX_LOCAL_TOPO = "pmix.ltopo";

  // Keys that describe a program of a job.
  public static final String PMIX_APPNUM = "pmix.appnum";
  public static final String PMIX_APP_SIZE = "pmix.app.size";
  public static final String PMIX_APPLDR = "pmix.aldr";
  public static final String PMIX_APP_ARGV = "pmix.app.argv";
  public static final String PMIX_PSET_MEMBERS = "pmix.pset.mems";
  public static final String PMIX_PSET_NAME = "pmix.pset.nm";

  // Keys that describe a process.
  public static final String PMIX_GLOBAL_RANK = "pmix.grank";
  public static final String PMIX_RANK = "pmix.rank";
  public static final String PMIX_PROCDIR = "pmix.pdir";
  public static final String PMIX_REINCARNATION = "pmix.reinc";
  public static final String PMIX_PSET_NAMES = "pmix.pset.nms";
  public static final String PMIX_APP_RANK = "pmix.apprank";
  public static final String PMIX_LOCAL_RANK = "pmix.lrank";
  public static final String PMIX_NODE_RANK = "pmix.nrank";
  public static final String PMIX_PACKAGE_RANK = "pmix.pkgrank";
  public static final String PMIX_CPUSET = "pmix.cpuset";
  public static final String PMIX_DEVICE_DISTANCES = "pmix.dev.dist";
  public static final String PMIX_LOCALITY_STRING = "pmix.locstr";
  public static final String PMIX_PROC_PID = "pmix.ppid";

  // Keys that hold other keys.
  public static final String PMIX_SESSION_INFO_ARRAY = "pmix.ssn.arr";
  public static final String PMIX_NODE_INFO_ARRAY = "pmix.node.arr";
  public static final String PMIX_JOB_INFO_ARRAY = "pmix.job.arr";
  public static final String PMIX_PROC_INFO_ARRAY = "pmix.pdata";
  public static final String PMIX_APP_INFO_ARRAY = "pmix.app.arr";
  public static final String PMIX_PROC_BLOB = "pmix.pblob";
  public static final String PMIX_QUALIFIED_VALUE = "pmix.qual.val";

  // Directives of fences, gets and published names.
  public static final String PMIX_COLLECT_DATA = "pmix.collect";
  public static final String PMIX_IMMEDIATE = "pmix.immediate";
  public static final String PMIX_TIMEOUT = "pmix.timeout";
  public static final String PMIX_WAIT = "pmix.wait";
  public static final String PMIX_RANGE = "pmix.range";
  public static final String PMIX_PERSISTENCE = "pmix.persist";

  // Groups.
  public static final String PMIX_GROUP_ASSIGN_CONTEXT_ID = "pmix.grp.actxid";
  public static final String PMIX_GROUP_CONTEXT_ID = "pmix.grp.ctxid";
  public static final String PMIX_GROUP_ID = "pmix.grp.id";
  public static final String PMIX_GROUP_INFO = "pmix.grp.info";
  public static final String PMIX_GROUP_BOOTSTRAP = "pmix.grp.btstrp";
  public static final String PMIX_GROUP_ADD_MEMBERS = "pmix.grp.add";
  public static final int PMIX_GROUP_INVITE_ACCEPTED = -161;
  public static final int PMIX_GROUP_CONSTRUCT_COMPLETE = -166;

  // The details of an event.
  public static final String PMIX_EVENT_AFFECTED_PROC = "pmix.evproc";
  public static final String PMIX_EVENT_AFFECTED_PROCS = "pmix.evaffected";
  public static final String PMIX_EVENT_CUSTOM_RANGE = "pmix.evrange";
  public static final String PMIX_EVENT_NON_DEFAULT = "pmix.evnondef";
  public static final String PMIX_EVENT_DO_NOT_CACHE = "pmix.evnocache";
  public static final String PMIX_EVENT_SILENT_TERMINATION = "pmix.evsilentterm";
  public static final String PMIX_EVENT_TIMESTAMP = "pmix.evtstamp";
  public static final String PMIX_EXIT_CODE = "pmix.exit.code";
  public static final String PMIX_JOB_TERM_STATUS = "pmix.job.term.status";

  // Directives of a spawn.
  public static final String PMIX_HOST = "pmix.host";
  public static final String PMIX_HOSTFILE = "pmix.hostfile";
  public static final String PMIX_ADD_HOST = "pmix.addhost";
  public static final String PMIX_ADD_HOSTFILE = "pmix.addhostfile";
  public static final String PMIX_WDIR = "pmix.wdir";
  public static final String PMIX_PREFIX = "pmix.prefix";
  public static final String PMIX_MAPBY = "pmix.mapby";
  public static final String PMIX_RANKBY = "pmix.rankby";
  public static final String PMIX_BINDTO = "pmix.bindto";
  public static final String PMIX_PPR = "pmix.ppr";
  public static final String PMIX_CPU_LIST = "pmix.cpulist";
  public static final String PMIX_NO_OVERSUBSCRIBE = "pmix.noover";
  public static final String PMIX_SET_ENVAR = "pmix.envar.set";
  public static final String PMIX_ADD_ENVAR = "pmix.envar.add";
  public static final String PMIX_UNSET_ENVAR = "pmix.envar.unset";
  public static final String PMIX_PREPEND_ENVAR = "pmix.envar.prepnd";
  public static final String PMIX_APPEND_ENVAR = "pmix.envar.appnd";
  public static final String PMIX_JOB_TIMEOUT = "pmix.job.time";
  public static final String PMIX_JOB_RECOVERABLE = "pmix.recover";
  public static final String PMIX_DISPLAY_MAP = "pmix.dispmap";
  public static final String PMIX_COSPAWN_APP = "pmix.cospawn";
  public static final String PMIX_COLOCATE_PROCS = "pmix.colproc";
  public static final String PMIX_COLOCATE_NPERPROC = "pmix.colnum.proc";
  public static final String PMIX_COLOCATE_NPERNODE = "pmix.colnum.node";
  public static final String PMIX_IOF_TAG_OUTPUT = "pmix.iof.tag";
  public static final String PMIX_IOF_TIMESTAMP_OUTPUT = "pmix.iof.ts";

  // The deprecated names of the last two.
  public static final String PMIX_TAG_OUTPUT = "pmix.tagout";
  public static final String PMIX_TIMESTAMP_OUTPUT = "pmix.tsout";

  // Directives of tools and debuggers.
  public static final String PMIX_REQUESTOR_IS_TOOL = "pmix.req.tool";
  public static final String PMIX_LAUNCH_DIRECTIVES = "pmix.lnch.dirs";
  public static final String PMIX_NOTIFY_COMPLETION = "pmix.notecomp";
  public static final String PMIX_NOTIFY_JOB_EVENTS = "pmix.note.jev";
  public static final String PMIX_PERSONALITY = "pmix.pers";
  public static final String PMIX_STDIN_TGT = "pmix.stdin";
  public static final String PMIX_FWD_STDIN = "pmix.fwd.stdin";
  public static final String PMIX_FWD_STDOUT = "pmix.fwd.stdout";
  public static final String PMIX_FWD_STDERR = "pmix.fwd.stderr";
  public static final String PMIX_IOF_COMPLETE = "pmix.iof.cmp";
  public static final String PMIX_DEBUG_STOP_ON_EXEC = "pmix.dbg.exec";
  public static final String PMIX_DEBUG_STOP_IN_INIT = "pmix.dbg.init";
  public static final String PMIX_DEBUG_STOP_IN_APP = "pmix.dbg.notify";
  public static final String PMIX_DEBUG_TARGET = "pmix.dbg.tgt";
  public static final String PMIX_DEBUGGER_DAEMONS = "pmix.debugger";
  public static final String PMIX_DEBUG_DAEMONS_PER_PROC = "pmix.dbg.dpproc";
  public static final String PMIX_DEBUG_DAEMONS_PER_NODE = "pmix.dbg.dpnd";

  // Queries.
  public static final String PMIX_QUERY_SUPPORTED_KEYS = "pmix.qry.keys";
  public static final String PMIX_QUERY_NAMESPACES = "pmix.qry.ns";
  public static final String PMIX_QUERY_SPAWN_SUPPORT = "pmix.qry.spawn";
  public static final String PMIX_QUERY_DEBUG_SUPPORT = "pmix.qry.debug";
  public static final String PMIX_QUERY_NUM_PSETS = "pmix.qry.psetnum";
  public static final String PMIX_QUERY_PSET_NAMES = "pmix.qry.psets";
  public static final String PMIX_QUERY_PSET_MEMBERSHIP = "pmix.qry.pmems";
  public static final String PMIX_QUERY_NAMESPACE_INFO = "pmix.qry.nsinfo";
  public static final String PMIX_QUERY_NUM_GROUPS = "pmix.qry.pgrpnum";
  public static final String PMIX_QUERY_GROUP_NAMES = "pmix.qry.pgrp";
  public static final String PMIX_QUERY_GROUP_MEMBERSHIP = "pmix.qry.pgrpmems";
  public static final String PMIX_QUERY_PROC_TABLE = "pmix.qry.ptable";
  public static final String PMIX_QUERY_LOCAL_PROC_TABLE = "pmix.qry.lptable";

  // Job control.
  public static final String PMIX_JOB_CTRL_SIGNAL = "pmix.jctrl.sig";
  public static final String PMIX_JOB_CTRL_KILL = "pmix.jctrl.kill";
  public static final String PMIX_JOB_CTRL_TERMINATE = "pmix.jctrl.term";
  public static final String PMIX_JOB_CTRL_PAUSE = "pmix.jctrl.pause";
  public static final String PMIX_JOB_CTRL_RESUME = "pmix.jctrl.resume";
  public static final String PMIX_REGISTER_CLEANUP = "pmix.reg.cleanup";
  public static final String PMIX_REGISTER_CLEANUP_DIR = "pmix.reg.cleanupdir";
  public static final String PMIX_CLEANUP_RECURSIVE = "pmix.clnup.recurse";
  public static final String PMIX_CLEANUP_LEAVE_TOPDIR = "pmix.clnup.lvtop";
  public static final String PMIX_CLEANUP_IGNORE = "pmix.clnup.ignore";

  // Logging.
  public static final String PMIX_LOG_STDOUT = "pmix.log.stdout";
  public static final String PMIX_LOG_STDERR = "pmix.log.stderr";
  public static final String PMIX_LOG_MSG = "pmix.log.msg";

  // Monitoring.
  public static final int PMIX_MONITOR_HEARTBEAT_ALERT = -109;
  public static final int PMIX_MONITOR_FILE_ALERT = -110;
  public static final String PMIX_MONITOR_ID = "pmix.monitor.id";
  public static final String PMIX_MONITOR_CANCEL = "pmix.monitor.cancel";
  public static final String PMIX_MONITOR_APP_CONTROL = "pmix.monitor.appctrl";
  public static final String PMIX_MONITOR_HEARTBEAT = "pmix.monitor.mbeat";
  public static final String PMIX_MONITOR_HEARTBEAT_TIME = "pmix.monitor.btime";
  public static final String PMIX_MONITOR_HEARTBEAT_DROPS = "pmix.monitor.bdrop";
  public static final String PMIX_MONITOR_FILE = "pmix.monitor.fmon";
  public static final String PMIX_MONITOR_FILE_SIZE = "pmix.monitor.fsize";
  public static final String PMIX_MONITOR_FILE_ACCESS = "pmix.monitor.faccess";
  public static final String PMIX_MONITOR_FILE_MODIFY = "pmix.monitor.fmod";
  public static final String PMIX_MONITOR_FILE_CHECK_TIME = "pmix.monitor.ftime";
  public static final String PMIX_MONITOR_FILE_DROPS = "pmix.monitor.fdrop";
  public static final String PMIX_DISK_ID = "pmix.disk.id";
  public static final String PMIX_DISK_IO_IN_PROGRESS = "pmix.disk.ios";
  public static final String PMIX_DISK_IO_MILLISEC = "pmix.disk.ioms";
  public static final String PMIX_DISK_IO_WEIGHTED = "pmix.disk.iowght";
  public static final String PMIX_DISK_READ_COMPLETED = "pmix.disk.rdscomp";
  public static final String PMIX_DISK_READ_MERGED = "pmix.disk.rdsmrgd";
  public static final String PMIX_DISK_READ_MILLISEC = "pmix.disk.rdms";
  public static final String PMIX_DISK_READ_SECTORS = "pmix.disk.rdsct";
  public static final String PMIX_DISK_RESOURCE_USAGE = "pmix.disk.res";
  public static final String PMIX_DISK_SAMPLE_TIME = "pmix.disk.samptime";
  public static final String PMIX_DISK_WRITE_COMPLETED = "pmix.disk.wtscomp";
  public static final String PMIX_DISK_WRITE_MERGED = "pmix.disk.wtsmrgd";
  public static final String PMIX_DISK_WRITE_MILLISEC = "pmix.disk.wtms";
  public static final String PMIX_DISK_WRITE_SECTORS = "pmix.disk.wtsct";
  public static final String PMIX_MONITOR_DISK_RESOURCE_USAGE = "pmix.monitor.dkresuse";
  public static final String PMIX_MONITOR_LOCAL_ONLY = "pmix.monitor.local";
  public static final String PMIX_MONITOR_NET_RESOURCE_USAGE = "pmix.monitor.netresuse";
  public static final String PMIX_MONITOR_NODE_RESOURCE_USAGE = "pmix.monitor.ndresuse";
  public static final String PMIX_MONITOR_PROC_RESOURCE_USAGE = "pmix.monitor.presuse";
  public static final String PMIX_MONITOR_RESOURCE_RATE = "pmix.monitor.resrate";
  public static final String PMIX_MONITOR_TARGET_DISKS = "pmix.monitor.tgtdks";
  public static final String PMIX_MONITOR_TARGET_NETS = "pmix.monitor.tgtnets";
  public static final String PMIX_MONITOR_TARGET_NODEIDS = "pmix.monitor.tgtndids";
  public static final String PMIX_MONITOR_TARGET_NODES = "pmix.monitor.tgtnode";
  public static final String PMIX_MONITOR_TARGET_PIDS = "pmix.monitor.tgtpid";
  public static final String PMIX_MONITOR_TARGET_PROCS = "pmix.monitor.tgtproc";
  public static final String PMIX_NETWORK_ID = "pmix.net.id";
  public static final String PMIX_NETWORK_RESOURCE_USAGE = "pmix.net.res";
  public static final String PMIX_NET_RECVD_BYTES = "pmix.net.rcb";
  public static final String PMIX_NET_RECVD_ERRS = "pmix.net.rcerr";
  public static final String PMIX_NET_RECVD_PCKTS = "pmix.net.rcp";
  public static final String PMIX_NET_SAMPLE_TIME = "pmix.net.samptime";
  public static final String PMIX_NET_SENT_BYTES = "pmix.net.sntb";
  public static final String PMIX_NET_SENT_ERRS = "pmix.net.snterr";
  public static final String PMIX_NET_SENT_PCKTS = "pmix.net.sntp";
  public static final String PMIX_NODE_LOAD_AVG = "pmix.node.la";
  public static final String PMIX_NODE_LOAD_AVG15 = "pmix.node.la15";
  public static final String PMIX_NODE_LOAD_AVG5 = "pmix.node.la5";
  public static final String PMIX_NODE_MEM_BUFFERS = "pmix.node.mbuf";
  public static final String PMIX_NODE_MEM_CACHED = "pmix.node.mcache";
  public static final String PMIX_NODE_MEM_FREE = "pmix.node.mfree";
  public static final String PMIX_NODE_MEM_MAPPED = "pmix.node.mmap";
  public static final String PMIX_NODE_MEM_SWAP_CACHED = "pmix.node.mswpc";
  public static final String PMIX_NODE_MEM_SWAP_FREE = "pmix.node.mswpfree";
  public static final String PMIX_NODE_MEM_TOTAL = "pmix.node.mtot";
  public static final String PMIX_NODE_RESOURCE_USAGE = "pmix.node.res";
  public static final String PMIX_NODE_SAMPLE_TIME = "pmix.node.samptime";
  public static final String PMIX_NODE_SWAP_TOTAL = "pmix.node.mswpt";
  public static final String PMIX_PROCID = "pmix.procid";
  public static final String PMIX_PROC_CPU = "pmix.proc.cpu";
  public static final String PMIX_PROC_NUM_THREADS = "pmix.proc.nthr";
  public static final String PMIX_PROC_OS_STATE = "pmix.proc.osstate";
  public static final String PMIX_PROC_PEAK_VSIZE = "pmix.proc.pkvsize";
  public static final String PMIX_PROC_PRIORITY = "pmix.proc.pri";
  public static final String PMIX_PROC_PSS = "pmix.proc.pss";
  public static final String PMIX_PROC_RESOURCE_USAGE = "pmix.proc.res";
  public static final String PMIX_PROC_RSS = "pmix.proc.rss";
  public static final String PMIX_PROC_SAMPLE_TIME = "pmix.proc.samptime";
  public static final String PMIX_PROC_TIME = "pmix.proc.time";
  public static final String PMIX_PROC_VSIZE = "pmix.proc.vsize";

  private Standard() {}
}
