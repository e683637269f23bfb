#include "io/dicom/isolate.h"

#include "base/vec3.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_CHILDREN = 32, REPLY_PIPE = 3, PIPE_SIZE = 1 << 20, ITEM_CPU_SECONDS = 20 };

static const uint64_t failed = UINT64_MAX; // in place of a reply's size

typedef struct child {
    pid_t pid; // 0 if it is not running
    int pipe;
    int next, end; // the items that it has yet to answer
} child;

static bool transfer(int pipe, void *bytes, size_t size, bool is_sending) {
    for (char *at = bytes, *end = at + size; at < end;) {
        ssize_t count = is_sending ? write(pipe, at, end - at) : read(pipe, at, end - at);
        if (count == 0 || (count < 0 && errno != EINTR)) {
            return false;
        }
        at += count > 0 ? count : 0;
    }
    return true;
}

static void limit_memory(uint64_t more) {
    char text[64] = "";
    int file = open("/proc/self/statm", O_RDONLY);
    struct rlimit limit;
    if (file >= 0 && read(file, text, sizeof text - 1) > 0 && getrlimit(RLIMIT_AS, &limit) == 0) {
        rlim_t wanted = strtoull(text, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) + more;
        limit.rlim_cur = wanted < limit.rlim_cur ? wanted : limit.rlim_cur;
        setrlimit(RLIMIT_AS, &limit);
    }
    close(file);
}

// Cuts the child off from the host program's files and signal handlers.
static void detach(int pipe) {
    dup2(pipe, REPLY_PIPE);
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    closefrom(REPLY_PIPE + 1);
    static const int fatal[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGPROF, SIGSEGV};
    sigset_t blocked; // others are the host's to answer, and must not pass for damage
    sigfillset(&blocked);
    for (int s = 0; s < OST_COUNT_OF(fatal); s++) {
        signal(fatal[s], SIG_DFL);
        sigdelset(&blocked, fatal[s]);
    }
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

static _Noreturn void serve(const ost_isolated *job, int first, int end, int pipe) {
    detach(pipe);
    limit_memory(job->memory_limit);
    prctl(PR_SET_DUMPABLE, 0); // a core file would hold the patient's details
    for (int item = first; item < end; item++) {
        OST_SCRATCH(scratch);
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = ITEM_CPU_SECONDS}, NULL);
        ost_bytes reply = {0};
        uint64_t size = job->work(job->context, item, scratch, &reply) ? reply.size : failed;
        if (!transfer(REPLY_PIPE, &size, sizeof size, true) ||
            (size != failed && size > 0 && !transfer(REPLY_PIPE, reply.data, size, true))) {
            break;
        }
    }
    _exit(0);
}

static ost_status start(const ost_isolated *job, child *c, ost_error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return ost_file_error(error, "open", "a pipe", errno);
    }
    fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE); // so that a child works on while its last frame is taken
    pid_t pid = fork();
    if (pid == 0) {
        serve(job, c->next, c->end, ends[1]);
    }
    int failure = errno;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return ost_file_error(error, "start", "a process to read DICOM", failure);
    }
    c->pid = pid;
    c->pipe = ends[0];
    return OST_OK;
}

// A host that reaps children itself may have freed the number of one that has ended, so that is not
// signalled.
static void stop(child *c) {
    if (c->pid > 0) {
        if (waitpid(c->pid, NULL, WNOHANG) == 0 && kill(c->pid, SIGKILL) == 0) {
            while (waitpid(c->pid, NULL, 0) < 0 && errno == EINTR) {
            }
        }
        close(c->pipe);
        c->pid = 0;
    }
}

static ost_status receive(const ost_isolated *job, child *c, ost_arena *arena, ost_bytes *buffer,
                          ost_error *error) {
    uint64_t size = failed;
    bool is_sound =
        transfer(c->pipe, &size, sizeof size, false) && (size == failed || size < job->memory_limit);
    if (is_sound && size != failed) {
        if (size >= buffer->size) {
            buffer->size = size + 1;
            buffer->data = ost_arena_resize(arena, buffer->data, buffer->size, 1);
            OST_CHECK_MEMORY(arena, error);
        }
        is_sound = transfer(c->pipe, buffer->data, size, false);
    }
    int item = c->next++;
    if (!is_sound || size == failed || c->next == c->end) { // damage may have spoilt its memory
        stop(c);
    }
    return job->take(job->context, item,
                     is_sound && size != failed ? &(ost_bytes){buffer->data, size} : NULL);
}

static ost_status supervise(ost_run *run, const ost_isolated *job, child *children, int count) {
    OST_SCRATCH(scratch);
    ost_bytes buffer = {0};
    for (int done = 0; done < job->count;) {
        struct pollfd pipes[MOST_CHILDREN];
        for (int c = 0; c < count; c++) {
            if (!children[c].pid && children[c].next < children[c].end) {
                OST_TRY(start(job, &children[c], run->error));
            }
            pipes[c] = (struct pollfd){.fd = children[c].pid ? children[c].pipe : -1, .events = POLLIN};
        }
        if (poll(pipes, (nfds_t)count, -1) < 0 && errno != EINTR) {
            return ost_file_error(run->error, "wait for", "a process", errno);
        }
        for (int c = 0; c < count; c++) {
            if (pipes[c].revents) {
                OST_TRY(receive(job, &children[c], scratch, &buffer, run->error));
                if (++done % 64 == 0) {
                    OST_TRY(ost_run_progress(run, job->stage, (double)done / job->count));
                }
            }
        }
    }
    return OST_OK;
}

ost_status ost_isolate(ost_run *run, const ost_isolated *job) {
    int count = ost_min_int(ost_min_int(ost_run_threads(run), MOST_CHILDREN),
                            ost_max_int(job->count / job->least_share, 1));
    child children[MOST_CHILDREN] = {0};
    for (int c = 0; c < count; c++) {
        children[c].next = job->count * c / count;
        children[c].end = job->count * (c + 1) / count;
    }
    ost_status status = supervise(run, job, children, count);
    for (int c = 0; c < count; c++) {
        stop(&children[c]);
    }
    return status;
}
