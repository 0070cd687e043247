# Embeds the parts of the HTML pages, and Chart.js from the system, as C strings.
find_file(BOUGH_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js
          NO_CMAKE_FIND_ROOT_PATH DOC "Chart.js 3, for --html (Debian: libjs-chart.js)")
if(NOT BOUGH_CHART_JS)
  message(WARNING "Chart.js not found, so --html will not work; install libjs-chart.js")
endif()

set(page_assembly ".section .note.GNU-stack,\"\",@progbits\n.section .rodata\n")
set(page_files "")
macro(embed_in_page symbol file)
  string(APPEND page_assembly ".globl ${symbol}\n.hidden ${symbol}\n${symbol}:\n")
  if(EXISTS "${file}")
    string(APPEND page_assembly ".incbin \"${file}\"\n")
    list(APPEND page_files "${file}")
  endif()
  string(APPEND page_assembly ".byte 0\n")
endmacro()

embed_in_page(page_chart_library "${BOUGH_CHART_JS}")
foreach(name style.css common.js report.html report.js views.js sweep.html sweep.js)
  string(MAKE_C_IDENTIFIER page_${name} symbol)
  embed_in_page(${symbol} "${PROJECT_SOURCE_DIR}/src/report/page/${name}")
endforeach()

set(page_source ${PROJECT_BINARY_DIR}/generated/page.s)
file(CONFIGURE OUTPUT ${page_source} CONTENT "@page_assembly@" @ONLY)
set_source_files_properties(${page_source} PROPERTIES OBJECT_DEPENDS "${page_files}")
target_sources(toolkit PRIVATE ${page_source})
