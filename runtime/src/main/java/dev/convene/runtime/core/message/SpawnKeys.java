package dev.convene.runtime.core.message;

import static dev.convene.pmix.standard.Standard.PMIX_ADD_ENVAR;
import static dev.convene.pmix.standard.Standard.PMIX_ADD_HOST;
import static dev.convene.pmix.standard.Standard.PMIX_ADD_HOSTFILE;
import static dev.convene.pmix.standard.Standard.PMIX_APPEND_ENVAR;
import static dev.convene.pmix.standard.Standard.PMIX_BINDTO;
import static dev.convene.pmix.standard.Standard.PMIX_COLOCATE_NPERNODE;
import static dev.convene.pmix.standard.Standard.PMIX_COLOCATE_NPERPROC;
import static dev.convene.pmix.standard.Standard.PMIX_COLOCATE_PROCS;
import static dev.convene.pmix.standard.Standard.PMIX_COSPAWN_APP;
import static dev.convene.pmix.standard.Standard.PMIX_CPU_LIST;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUGGER_DAEMONS;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_DAEMONS_PER_NODE;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_DAEMONS_PER_PROC;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_STOP_IN_APP;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_STOP_IN_INIT;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_STOP_ON_EXEC;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_TARGET;
import static dev.convene.pmix.standard.Standard.PMIX_DISPLAY_MAP;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_SILENT_TERMINATION;
import static dev.convene.pmix.standard.Standard.PMIX_HOST;
import static dev.convene.pmix.standard.Standard.PMIX_HOSTFILE;
import static dev.convene.pmix.standard.Standard.PMIX_IOF_TAG_OUTPUT;
import static dev.convene.pmix.standard.Standard.PMIX_IOF_TIMESTAMP_OUTPUT;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_RECOVERABLE;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_TIMEOUT;
import static dev.convene.pmix.standard.Standard.PMIX_MAPBY;
import static dev.convene.pmix.standard.Standard.PMIX_NOTIFY_COMPLETION;
import static dev.convene.pmix.standard.Standard.PMIX_NO_OVERSUBSCRIBE;
import static dev.convene.pmix.standard.Standard.PMIX_PPR;
import static dev.convene.pmix.standard.Standard.PMIX_PREFIX;
import static dev.convene.pmix.standard.Standard.PMIX_PREPEND_ENVAR;
import static dev.convene.pmix.standard.Standard.PMIX_PSET_NAME;
import static dev.convene.pmix.standard.Standard.PMIX_RANKBY;
import static dev.convene.pmix.standard.Standard.PMIX_SET_ENVAR;
import static dev.convene.pmix.standard.Standard.PMIX_TAG_OUTPUT;
import static dev.convene.pmix.standard.Standard.PMIX_TIMESTAMP_OUTPUT;
import static dev.convene.pmix.standard.Standard.PMIX_UNSET_ENVAR;
import static dev.convene.pmix.standard.Standard.PMIX_WDIR;

import java.util.List;

/** The PMIx keys that the spawn of a rank or a tool honours, as the queries for them list them. */
public final class SpawnKeys {
  public static final List<String> GENERAL =
      List.of(
          PMIX_HOST,
          PMIX_HOSTFILE,
          PMIX_ADD_HOST,
          PMIX_ADD_HOSTFILE,
          PMIX_WDIR,
          PMIX_PREFIX,
          PMIX_MAPBY,
          PMIX_RANKBY,
          PMIX_BINDTO,
          PMIX_PPR,
          PMIX_CPU_LIST,
          PMIX_NO_OVERSUBSCRIBE,
          PMIX_PSET_NAME,
          PMIX_SET_ENVAR,
          PMIX_ADD_ENVAR,
          PMIX_UNSET_ENVAR,
          PMIX_PREPEND_ENVAR,
          PMIX_APPEND_ENVAR,
          PMIX_NOTIFY_COMPLETION,
          PMIX_EVENT_SILENT_TERMINATION,
          PMIX_JOB_TIMEOUT,
          PMIX_JOB_RECOVERABLE,
          PMIX_IOF_TAG_OUTPUT,
          PMIX_TAG_OUTPUT,
          PMIX_IOF_TIMESTAMP_OUTPUT,
          PMIX_TIMESTAMP_OUTPUT,
          PMIX_DISPLAY_MAP,
          PMIX_COLOCATE_PROCS,
          PMIX_COLOCATE_NPERPROC,
          PMIX_COLOCATE_NPERNODE,
          PMIX_COSPAWN_APP);

  public static final List<String> DEBUG =
      List.of(
          PMIX_DEBUG_STOP_ON_EXEC,
          PMIX_DEBUG_STOP_IN_INIT,
          PMIX_DEBUG_STOP_IN_APP,
          PMIX_DEBUG_TARGET,
          PMIX_DEBUGGER_DAEMONS,
          PMIX_DEBUG_DAEMONS_PER_PROC,
          PMIX_DEBUG_DAEMONS_PER_NODE);

  private SpawnKeys() {}
}
