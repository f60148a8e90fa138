/* tracer/space/shared_file.h: the name of the file that holds the thread buffers. */
#pragma once

#define SHARED_FILE_NAME "udtrace"
#define SHARED_FILE_PATH "/memfd:" SHARED_FILE_NAME /* as /proc shows it */
