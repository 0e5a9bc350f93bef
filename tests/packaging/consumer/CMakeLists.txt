cmake_minimum_required(VERSION 3.16)
project(game C)
find_package(Sinew 0.1 REQUIRED)

add_executable(embed embed.c)
target_link_libraries(embed Sinew::solver)

add_executable(embedded ../../../clients/c/examples/embedded.c)
target_link_libraries(embedded Sinew::character Sinew::client Sinew::solver)

add_executable(tail ../../../clients/c/examples/tail.c)
target_link_libraries(tail Sinew::client)
add_custom_command(TARGET tail POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:Sinew::sinewd> $<TARGET_FILE_DIR:tail>)
